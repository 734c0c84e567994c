"""A suite over time: the Trend page and `evalfolio trend`."""
