"""Trying a whole set-up, and listing every fault with its remedy."""
