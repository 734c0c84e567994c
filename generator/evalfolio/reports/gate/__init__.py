"""Whether a run may pass: the Gates page and `evalfolio gate`."""
