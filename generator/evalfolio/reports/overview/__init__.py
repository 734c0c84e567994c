"""Variants across suites: the Overview page and `evalfolio compare --all-suites`."""
