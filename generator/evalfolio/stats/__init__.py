"""Pure statistics: arrays in, figures out. Nothing here knows a run, reads a file or formats a number."""
