"""The cheapest configuration that is good enough."""
