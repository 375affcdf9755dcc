//! Unified shared memory: kernels of a program that requires it may use all of the host's memory.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use super::address::is_on_host;
use crate::ffi::system::mapped;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn turn_on() {
    IS_ON.store(true, Ordering::Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Whether kernels may use this address, if the host has mapped it.
pub fn covers(address: u64) -> bool {
    is_on() && is_on_host(address)
}

pub fn bytes<'a>(address: u64, length: usize) -> Option<&'a mut [u8]> {
    if covers(address) { mapped::bytes(address, length) } else { None }
}

pub fn cells<'a>(address: u64, length: usize) -> Option<&'a [AtomicU8]> {
    if covers(address) { mapped::cells(address, length) } else { None }
}
