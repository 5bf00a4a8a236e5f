"""Answering with the site's own sentences, and no model but the embedding one."""
