"""What Plotly figures share. They are plain dicts, which cost nothing to make; tests validate them against Plotly."""
