"""Everything at a glance: the Home page."""
