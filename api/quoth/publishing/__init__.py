"""Building a site, adding the button, and releasing the result."""
