"""What the scripts are told about two runs of a suite, so that they decide nothing themselves."""
