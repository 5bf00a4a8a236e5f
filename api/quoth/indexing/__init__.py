"""Pages in, an index out, and search over it."""
