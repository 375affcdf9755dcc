"""The parts of scripts/bench. scripts/gpu-check borrows the toolchain."""
