"""Runs that were started together, and what they were meant to decide."""
