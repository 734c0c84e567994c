"""How a bundle was grown."""
