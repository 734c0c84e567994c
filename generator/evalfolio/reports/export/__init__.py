"""Runs with every result: `evalfolio export`."""
