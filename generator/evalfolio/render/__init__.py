"""Documents, and how they and their figures are written as text, Markdown, CSV and JSON."""
