//! A thread's local memory, which also holds the parameters of its calls.

use anyhow::{Result, anyhow, ensure};

use crate::memory::GARBAGE;
use crate::memory::address::STACK_START;

/// The most local memory that the hardware gives a thread.
const MAX_SIZE: u64 = 512 << 10;

#[derive(Default, Hash)]
pub struct Stack {
    bytes: Vec<u8>,
}

impl Stack {
    /// The address after the last byte in use.
    pub fn top(&self) -> u64 {
        STACK_START + self.bytes.len() as u64
    }

    /// Adds `size` bytes of garbage and returns their address. A zero size still takes room, which bounds recursion.
    pub fn push(&mut self, size: u64, align: usize) -> Result<u64> {
        let start = self.top().next_multiple_of(align as u64);
        let length = (start - STACK_START).saturating_add(size.max(1));
        ensure!(length <= MAX_SIZE, "stack overflow: a thread has at most {MAX_SIZE} bytes");
        self.bytes.resize(length as usize, GARBAGE);
        Ok(start)
    }

    pub fn pop_to(&mut self, top: u64) {
        self.bytes.truncate(top.saturating_sub(STACK_START) as usize);
    }

    #[inline]
    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let (start, size) = (address.wrapping_sub(STACK_START) as usize, self.bytes.len());
        self.bytes.get_mut(start..start.wrapping_add(length)).ok_or_else(|| {
            anyhow!("out-of-bounds access: {length} bytes at offset {} of a stack of {size} bytes", start as isize)
        })
    }

    /// Both ranges must lie in live frames.
    pub fn copy(&mut self, from: u64, to: u64, length: usize) {
        let from = (from - STACK_START) as usize;
        self.bytes.copy_within(from..from + length, (to - STACK_START) as usize);
    }
}
