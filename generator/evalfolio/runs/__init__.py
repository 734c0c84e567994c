"""Runs in memory: loading and configuring them, finding them by name, and pairing and comparing their cases."""
