//! Host memory that kernels may address. Host threads use it while a kernel runs, so each byte is an atomic.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};

use super::address::stray;
use super::bytes::out_of_bounds;
use super::global::GlobalMemory;
use super::unified;

const PAGE: usize = 4096;

struct Block {
    storage: Box<[AtomicU8]>,
    /// How many bytes of `storage` lie before its first page boundary.
    padding: usize,
}

pub struct PinnedMemory(BTreeMap<u64, Block>);

/// It is the process's and not the device's, so that the host can allocate while a kernel waits for it.
pub fn pinned() -> MutexGuard<'static, PinnedMemory> {
    static PINNED: Mutex<PinnedMemory> = Mutex::new(PinnedMemory(BTreeMap::new()));
    PINNED.lock().expect("a panic in the driver aborts")
}

impl PinnedMemory {
    /// It starts as zeros, as fresh pages do. libomptarget counts on that for its mailboxes.
    pub fn allocate(&mut self, size: usize) -> Option<u64> {
        let padded = Some(size).filter(|&size| size <= GlobalMemory::CAPACITY)? + PAGE;
        let storage: Box<[_]> = (0..padded).map(|_| AtomicU8::new(0)).collect();
        let start = storage.as_ptr().expose_provenance();
        let address = start.next_multiple_of(PAGE);
        self.0.insert(address as u64, Block { storage, padding: address - start });
        Some(address as u64)
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        self.0
            .remove(&address)
            .map(drop)
            .with_context(|| format!("free of {address:#x}, which is not a live allocation"))
    }

    fn bytes(&self, address: u64, length: usize) -> Result<&[AtomicU8]> {
        let is_near = |(start, block): &(&u64, &Block)| address - **start < block.storage.len() as u64;
        let Some((start, block)) = self.0.range(..=address).next_back().filter(is_near) else {
            return unified::cells(address, length).ok_or_else(|| stray(address));
        };
        let (offset, size) = ((address - start) as usize, block.storage.len() - PAGE);
        // With unified memory, what follows the block may be the program's.
        let found = block.storage[block.padding..][..size].get(offset..offset + length);
        let found = found.or_else(|| unified::cells(address, length));
        found.ok_or_else(|| out_of_bounds(offset as i64, length, "pinned host memory", size))
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let from = self.bytes(address, into.len())?;
        into.iter_mut().zip(from).for_each(|(byte, cell)| *byte = cell.load(Ordering::Acquire));
        Ok(())
    }

    pub fn write(&self, address: u64, from: &[u8]) -> Result<()> {
        let into = self.bytes(address, from.len())?;
        into.iter().zip(from).for_each(|(cell, &byte)| cell.store(byte, Ordering::Release));
        Ok(())
    }
}
