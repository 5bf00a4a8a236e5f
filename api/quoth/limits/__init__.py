"""What a visitor may ask, and what a day may cost."""
