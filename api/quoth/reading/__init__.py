"""HTML in, pages out."""
