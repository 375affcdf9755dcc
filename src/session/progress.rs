//! Shows how far a long link has come.

use std::fmt::Display;

pub struct Progress;

impl Progress {
    pub fn start(_parts: usize) -> Progress {
        Progress
    }

    pub fn part_done(&self, _target: impl Display) {}
}

/// Counts a device link for the closing line of `offlink run`.
pub fn record_link(_compiled_kernels: usize, _reused_kernels: usize) {}
