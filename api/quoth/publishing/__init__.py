"""The button, releases and the scaffold, for any generator."""
