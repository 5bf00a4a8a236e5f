"""Built HTML to pages, passages and an index, and search over it."""
