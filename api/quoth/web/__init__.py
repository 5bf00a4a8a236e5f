"""The HTTP server: the Ask routes and the site itself."""
