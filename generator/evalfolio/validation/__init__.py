"""Checking what users write in a suite or the configuration, and saying what is wrong with it."""
