"""A suite as its file defines it, and the variants that a sweep or ablation makes of it."""
