"""Plumbing for files: JSON, text, sheets, atomic writes and parallel work. It knows nothing of evaluations."""
