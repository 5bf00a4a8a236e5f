"""An Ask button for static sites: cited answers from the site's own pages."""
