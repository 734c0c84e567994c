"""One run: the Report page."""
