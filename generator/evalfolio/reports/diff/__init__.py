"""One run against another: the Diff page and `evalfolio compare`."""
