"""Lets Pelican discover Quoth. The plugin itself is quoth.publishing.pelican.plugin."""

from quoth.publishing.pelican.plugin import register

__all__ = ["register"]
