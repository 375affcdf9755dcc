//! Some of the lanes of a warp or a wave.

use std::ops::Range;

/// Has a bit for each lane, and yields the lanes in ascending order.
#[derive(Clone, Copy)]
pub struct LaneSet(pub u64);

impl LaneSet {
    /// From the first to the last. Computing for the lanes between them too is quicker than skipping those.
    #[inline]
    pub fn span(self) -> Range<usize> {
        let end = (u64::BITS - self.0.leading_zeros()) as usize;
        (self.0.trailing_zeros() as usize).min(end)..end
    }

    #[inline]
    pub fn has_gaps(self) -> bool {
        self.0.count_ones() as usize != self.span().len()
    }
}

impl Iterator for LaneSet {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}
