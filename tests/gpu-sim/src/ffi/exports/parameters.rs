//! The kinds of parameter that the exported calls have in common.

use std::mem::MaybeUninit;

use crate::device::ModuleId;

/// A pointer through which a call gives a result.
pub type Out<'a, T> = &'a mut MaybeUninit<T>;
/// An opaque pointer to the caller. Never 0.
pub type Handle = usize;

pub fn handle_of(module: ModuleId) -> Handle {
    module.0 + 1
}

pub fn module_of(handle: Handle) -> ModuleId {
    ModuleId(handle.wrapping_sub(1))
}
