"""Adversarial cases: the Safety page."""
