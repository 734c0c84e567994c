"""A folder a report. `analysis.py` finds the facts, `data.py` gives their JSON, and `document.py` their words."""
