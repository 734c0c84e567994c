"""Scored live traffic: the Production page."""
