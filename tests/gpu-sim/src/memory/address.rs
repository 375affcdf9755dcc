//! The layout of generic addresses. The top four bits choose a window; a host's pointers have none of them set.

use anyhow::anyhow;

use super::bytes::GARBAGE_WORD;
use crate::ptx::Space;

pub const WINDOW_MASK: u64 = 0xF << 60;
/// Global and constant memory. Their own addresses equal their generic ones.
pub const GLOBAL: u64 = 1 << 60;
pub const SHARED: u64 = 2 << 60;
pub const LOCAL: u64 = 3 << 60;
pub const FUNCTIONS: u64 = 4 << 60;

/// The local address of a stack's first byte. It keeps null invalid and suits every alignment.
pub const STACK_START: u64 = 1 << 16;

#[inline]
pub fn is_on_host(address: u64) -> bool {
    address & WINDOW_MASK == 0
}

/// What to add to an address in `space` to make it generic.
pub fn window_start(space: Space) -> u64 {
    match space {
        Space::Generic | Space::Global | Space::Const => 0,
        Space::Shared => SHARED,
        Space::Local | Space::Param => LOCAL,
    }
}

/// Whether a generic address lies in `space`.
pub fn is_in(space: Space, address: u64) -> bool {
    address & WINDOW_MASK == window_start(space).max(GLOBAL)
}

/// Explains why `address` is not one of global memory.
#[cold]
pub fn stray(address: u64) -> anyhow::Error {
    const NULL_PAGES: u64 = 1 << 16;
    let near_garbage = address.abs_diff(GARBAGE_WORD) < 1 << 32;
    match address & WINDOW_MASK {
        0 if address < NULL_PAGES => anyhow!("use of a null pointer ({address:#x})"),
        0 => anyhow!("use of a host pointer ({address:#x})"),
        SHARED | LOCAL => anyhow!("use of a shared or local address as a global one ({address:#x})"),
        _ if near_garbage => anyhow!("use of an uninitialized pointer ({address:#x})"),
        _ => anyhow!("use of an invalid pointer ({address:#x})"),
    }
}
