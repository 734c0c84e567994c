"""Loading and running users' functions and programs."""
