"""What each component of a bundle does."""
