"""Building with Pelican: the plugin, the build and front matter."""
