"""What `evalfolio init` writes: a suite, its configuration, and a GitHub workflow."""
