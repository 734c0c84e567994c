"""The format in which runs are stored."""
