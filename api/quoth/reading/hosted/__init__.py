"""Fetching a site that is hosted elsewhere, so that it can be read like a folder."""
