"""What visitors asked, and how well the site answered."""
