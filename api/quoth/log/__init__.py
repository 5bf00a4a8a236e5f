"""The question log, and masking what goes into it."""
