"""Lets Pelican discover Quoth. The plugin itself is quoth.publishing.plugin."""

from quoth.publishing.plugin import register

__all__ = ["register"]
