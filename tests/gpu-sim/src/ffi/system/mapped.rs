//! The process's own memory, at addresses that a kernel has computed. Each function gives `None` unless the process has
//! mapped all of the range.

use std::ptr;
use std::sync::atomic::AtomicU8;

fn start(address: u64, length: usize) -> Option<*mut u8> {
    let start = ptr::with_exposed_provenance_mut::<u8>(address as usize);
    // SAFETY: neither call touches memory. The second fails if a page is not mapped.
    let is_mapped = unsafe {
        let offset = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::msync(start.wrapping_sub(offset).cast(), offset + length, libc::MS_ASYNC) == 0
    };
    is_mapped.then_some(start)
}

/// The slice must not outlive the kernel's one load or store.
pub fn bytes<'a>(address: u64, length: usize) -> Option<&'a mut [u8]> {
    // SAFETY: the range is mapped, and the program has handed it to its kernel, so it owes that nothing else uses it.
    start(address, length).map(|start| unsafe { std::slice::from_raw_parts_mut(start, length) })
}

pub fn cells<'a>(address: u64, length: usize) -> Option<&'a [AtomicU8]> {
    // SAFETY: the range is mapped, and an atomic byte has the layout of a byte.
    start(address, length).map(|start| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}
