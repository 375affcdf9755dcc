//! Memory as a wave sees it. Every address here is a flat one: LDS and scratch lie in their windows.

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashMap;

use super::descriptor::RegisterCounts;
use super::wave::{Lanes, UNSET, Wave};
use crate::machine::{Counts, Machine};
use crate::memory::address::{LOCAL, SHARED, is_on_host};
use crate::memory::{GARBAGE, out_of_bounds, pinned};

/// Where CDNA 2 finds the scratch memory of all waves. A wave must add its own offset.
pub const SCRATCH_BASE: u64 = 0x5C00_0000_0000;
/// The upper 80 bits of a buffer resource for scratch: swizzled, unbounded, and with the lane added.
pub const SCRATCH_RESOURCE: u128 = 0x00E0_0000_FFFF_FFFF_8000 << 48;

pub fn scratch_offset(wave: &Wave) -> u64 {
    (wave.number as u64 + 1) << 24
}

const CACHE_LINE: usize = 64;

/// The cache of scalar loads. As in hardware, no store updates it, and it is emptied between kernels.
/// This one never evicts a line.
pub type ScalarCache = FxHashMap<u64, [u8; CACHE_LINE]>;

/// What an instruction can touch, besides its wave.
pub struct Context<'a> {
    pub machine: &'a mut Machine,
    pub counts: &'a mut Counts,
    pub scalar_cache: ScalarCache,
    /// The shared memory of the group whose turn it is.
    pub lds: Vec<u8>,
    /// In bytes, for each lane.
    pub scratch_size: usize,
    pub registers: RegisterCounts,
    /// Room for an instruction's sources and results, so that it need not be cleared each time.
    pub sources: [Lanes; 3],
    pub results: [Lanes; 2],
}

pub fn is_private(address: u64) -> bool {
    address >> 32 == LOCAL >> 32
}

impl Context<'_> {
    #[inline]
    fn bytes<'s>(
        &'s mut self,
        stack: &'s mut Vec<u8>,
        address: u64,
        length: usize,
        writes: bool,
    ) -> Result<&'s mut [u8]> {
        let (offset, end) = (address as u32 as usize, address as u32 as usize + length);
        let outside = |object, size| explain(address, out_of_bounds((address as i32).into(), length, object, size));
        if is_private(address) {
            if end > stack.len() {
                ensure!(end <= self.scratch_size, outside("the thread's scratch memory", self.scratch_size));
                stack.resize(end.next_multiple_of(256).min(self.scratch_size), GARBAGE);
            }
            Ok(&mut stack[offset..end])
        } else if address >> 32 == SHARED >> 32 {
            let size = self.lds.len();
            self.lds.get_mut(offset..end).ok_or_else(|| outside("the group's LDS", size))
        } else {
            let memory = &mut self.machine.memory;
            let found = if writes { memory.writable_bytes(address, length) } else { memory.bytes(address, length) };
            found.map_err(|error| explain(address, error))
        }
    }

    /// `stack` is the lane's scratch memory.
    #[inline]
    pub fn load(&mut self, stack: &mut Vec<u8>, address: u64, into: &mut [u8]) -> Result<()> {
        if is_on_host(address) {
            // A wave that waits for the host is not stuck, and the host may need this core to answer.
            self.machine.progress += 1;
            let start = Instant::now();
            std::thread::yield_now();
            self.machine.clock += start.elapsed().as_nanos() as u64;
            return pinned().read(address, into);
        }
        copy(into, self.bytes(stack, address, into.len(), false)?);
        Ok(())
    }

    #[inline]
    pub fn store(&mut self, stack: &mut Vec<u8>, address: u64, from: &[u8]) -> Result<()> {
        if is_on_host(address) {
            return pinned().write(address, from);
        }
        let bytes = self.bytes(stack, address, from.len(), true)?;
        let is_progress = !is_private(address) && bytes != from;
        copy(bytes, from);
        self.machine.progress += u64::from(is_progress);
        Ok(())
    }

    /// The compiler widens scalar loads, so only their first byte must be in bounds.
    pub fn load_scalars(&mut self, address: u64, is_coherent: bool, into: &mut [u32]) -> Result<()> {
        if is_on_host(address) {
            return into.iter_mut().zip((address & !3..).step_by(4)).try_for_each(|(word, address)| {
                let mut bytes = [0; 4];
                pinned().read(address, &mut bytes).map(|()| *word = u32::from_le_bytes(bytes))
            });
        }
        self.machine.memory.bytes(address, 1).map_err(|error| explain(address, error))?;
        for (word, address) in into.iter_mut().zip((address & !3..).step_by(4)) {
            let start = address & !(CACHE_LINE as u64 - 1);
            if is_coherent {
                self.scalar_cache.remove(&start);
            }
            let line = self.scalar_cache.entry(start).or_insert_with(|| {
                let present = self.machine.memory.rest(start).unwrap_or_default();
                std::array::from_fn(|index| present.get(index).copied().unwrap_or(GARBAGE))
            });
            *word = u32::from_le_bytes(line.as_chunks().0[(address - start) as usize / 4]);
        }
        Ok(())
    }
}

/// The commonest length compiles to a single move, where a variable one would call memcpy.
#[inline]
fn copy(to: &mut [u8], from: &[u8]) {
    if from.len() == 4 { to[..4].copy_from_slice(&from[..4]) } else { to.copy_from_slice(from) }
}

pub fn unset_register() -> anyhow::Error {
    anyhow!("use of a register that nothing has set, such as an input that the descriptor does not ask for")
}

#[cold]
fn explain(address: u64, error: anyhow::Error) -> anyhow::Error {
    if (address >> 32) as u32 == UNSET || address as u32 == UNSET { unset_register() } else { error }
}
