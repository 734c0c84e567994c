"""What is taken out of results before they leave the machine."""
