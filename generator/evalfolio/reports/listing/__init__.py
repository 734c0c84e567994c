"""Lists of runs: `evalfolio list`, and the tables on Home."""
