"""Carrying out a plan, and storing each result as it comes."""
