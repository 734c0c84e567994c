"""Deciding what to run and what to reuse, before anything is spent."""
