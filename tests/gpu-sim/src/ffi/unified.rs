//! Unified shared memory: kernels of a program that requires it may use all of the host's memory.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use crate::memory::address::WINDOW_MASK;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// `entries` is a program's table of offload entries, one of which holds its `requires` directives.
pub fn follow_requirements(entries: &[u8]) {
    const REQUIREMENTS: u8 = 0x10;
    const UNIFIED_SHARED_MEMORY: u8 = 0x08;
    // Since LLVM 20, an entry starts with eight zeros and its version.
    let is_versioned =
        entries.len().is_multiple_of(56) && entries.chunks(56).all(|entry| entry[..10] == *b"\0\0\0\0\0\0\0\0\x01\0");
    let (size, flags, data) = if is_versioned { (56, 12, 40) } else { (32, 24, 28) };
    if entries
        .chunks_exact(size)
        .any(|entry| entry[flags] & REQUIREMENTS != 0 && entry[data] & UNIFIED_SHARED_MEMORY != 0)
    {
        IS_ON.store(true, Ordering::Relaxed);
    }
}

/// None unless memory is unified, and the process has mapped all of that range.
fn start(address: u64, length: usize) -> Option<*mut u8> {
    if !is_on() || address & WINDOW_MASK != 0 {
        return None;
    }
    let start = ptr::with_exposed_provenance_mut::<u8>(address as usize);
    // SAFETY: neither call touches memory. The second fails if a page is not mapped.
    let is_mapped = unsafe {
        let offset = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::msync(start.wrapping_sub(offset).cast(), offset + length, libc::MS_ASYNC) == 0
    };
    is_mapped.then_some(start)
}

/// For one access of a kernel's.
pub fn bytes<'a>(address: u64, length: usize) -> Option<&'a mut [u8]> {
    // SAFETY: the range is mapped, and the program has handed it to its kernel, so it owes that nothing else uses it.
    start(address, length).map(|start| unsafe { std::slice::from_raw_parts_mut(start, length) })
}

pub fn cells<'a>(address: u64, length: usize) -> Option<&'a [AtomicU8]> {
    // SAFETY: the range is mapped, and an atomic byte has the layout of a byte.
    start(address, length).map(|start| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}
