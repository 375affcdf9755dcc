//! offlink's own OpenMP device runtime: compiled on first use, and kept.
