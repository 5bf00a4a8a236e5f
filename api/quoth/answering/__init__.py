"""A question in, a stream of typed events out."""
