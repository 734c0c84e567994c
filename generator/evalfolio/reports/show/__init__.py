"""Runs down to their cases: `evalfolio show`."""
