"""The modules of scripts/random-program and scripts/random-check."""
