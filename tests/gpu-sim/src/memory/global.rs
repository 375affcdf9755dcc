//! Global and constant memory: module variables, the host's allocations and the device heap.

use std::collections::VecDeque;

use anyhow::{Result, anyhow, ensure};

use super::address::{GLOBAL, WINDOW_MASK, stray};
use super::bytes::{GARBAGE, out_of_bounds};
use super::unified;

/// An address is the window, an allocation's index, and this many bits of offset.
const OFFSET_BITS: u32 = 36;
const MAX_ALLOCATIONS: usize = 1 << (60 - OFFSET_BITS);
/// An index is stored with these bits flipped, so later allocations lie lower, as Linux maps them.
/// LLVM 19's `malloc` for AMD traps if its heap lies above its image.
const DESCENDING: usize = MAX_ALLOCATIONS - 1;
/// How many freed addresses stay invalid before the oldest is used again.
const QUARANTINE: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Host,
    Heap,
    Variable(String),
    Constant(String),
    /// An AMD code object, which is writable from that offset on.
    CodeObject(usize),
    /// What a launch gives its kernel to read.
    Input(&'static str),
    Freed,
}

struct Allocation {
    bytes: Vec<u8>,
    owner: Owner,
}

#[derive(Default)]
pub struct GlobalMemory {
    allocations: Vec<Allocation>,
    freed: VecDeque<usize>,
    used: usize,
}

impl GlobalMemory {
    pub const CAPACITY: usize = 4 << 30;

    /// Variables start as zeros, everything else as garbage. `None` means that memory is exhausted.
    pub fn allocate(&mut self, size: usize, owner: Owner) -> Option<u64> {
        if size > Self::CAPACITY - self.used {
            return None;
        }
        let reused = if self.freed.len() > QUARANTINE { self.freed.pop_front() } else { None };
        let index = reused.or(Some(self.allocations.len()).filter(|&index| index < MAX_ALLOCATIONS))?;
        let fill = if matches!(owner, Owner::Host | Owner::Heap) { GARBAGE } else { 0 };
        let allocation = Allocation { bytes: vec![fill; size], owner };
        match self.allocations.get_mut(index) {
            Some(slot) => *slot = allocation,
            None => self.allocations.push(allocation),
        }
        self.used += size;
        Some(GLOBAL | (((index ^ DESCENDING) as u64) << OFFSET_BITS))
    }

    pub fn free(&mut self, address: u64, owner: Owner) -> Result<()> {
        let (index, offset) = split(address);
        let allocation = self.allocations.get_mut(index).filter(|found| offset == 0 && found.owner == owner);
        let allocation = allocation.ok_or_else(|| anyhow!("free of {address:#x}, which is not a live allocation"))?;
        self.used -= allocation.bytes.len();
        *allocation = Allocation { bytes: Vec::new(), owner: Owner::Freed };
        self.freed.push_back(index);
        Ok(())
    }

    #[inline]
    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let (index, offset) = split(address);
        let end = offset.saturating_add(length);
        if self.allocations.get(index).is_some_and(|allocation| end <= allocation.bytes.len()) {
            Ok(&mut self.allocations[index].bytes[offset..end])
        } else {
            unified::bytes(address, length).ok_or_else(|| self.bad_access(address, length))
        }
    }

    /// From `address` to the end of its allocation, which must hold at least that byte.
    pub fn rest(&mut self, address: u64) -> Result<&[u8]> {
        self.bytes(address, 1)?;
        let (index, offset) = split(address);
        Ok(&self.allocations[index].bytes[offset..])
    }

    /// Like `bytes`, for a store by a kernel, which may not change constant memory.
    #[inline]
    pub fn writable_bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let (index, offset) = split(address);
        let is_constant = match self.allocations.get(index).map(|allocation| &allocation.owner) {
            Some(Owner::Constant(_) | Owner::Input(_)) => true,
            Some(&Owner::CodeObject(writable)) => offset < writable,
            _ => false,
        };
        ensure!(!is_constant, "store to constant memory ({address:#x})");
        self.bytes(address, length)
    }

    #[cold]
    fn bad_access(&self, address: u64, length: usize) -> anyhow::Error {
        // Rounding blames an address just below an allocation on that allocation.
        let rounded = address.wrapping_add(1 << (OFFSET_BITS - 1));
        let nearest = self.allocations.get(split(rounded).0).filter(|_| rounded & WINDOW_MASK == GLOBAL);
        let Some(allocation) = nearest else { return stray(address) };
        let object = match &allocation.owner {
            Owner::Freed => return anyhow!("use of freed memory ({address:#x})"),
            Owner::Host => "a buffer allocated by the host".into(),
            Owner::CodeObject(_) => "the code object".into(),
            Owner::Input(name) => (*name).into(),
            Owner::Heap => "a block from malloc".into(),
            Owner::Variable(name) | Owner::Constant(name) => format!("variable {name}"),
        };
        let offset = split(rounded).1 as i64 - (1 << (OFFSET_BITS - 1));
        out_of_bounds(offset, length, &object, allocation.bytes.len())
    }
}

/// An address in another window gives an index that is out of range.
#[inline]
fn split(address: u64) -> (usize, usize) {
    ((address.wrapping_sub(GLOBAL) >> OFFSET_BITS) as usize ^ DESCENDING, (address & ((1 << OFFSET_BITS) - 1)) as usize)
}
