"""A reader for each format of results. `any_format` finds the files and hands each to its reader."""
