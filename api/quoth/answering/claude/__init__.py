"""Asking the model: the client, the prompt, its rounds and its citations."""
