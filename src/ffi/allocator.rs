//! Keeps mimalloc from taking all of a limited address space.

use mimalloc::sys;
use rustix::process::{Resource, getrlimit};

/// mimalloc reserves 1 GiB of address space at a time. Under a limit below this one, that can leave no room for libLLVM
/// or for a thread's stack.
const ROOMY_BYTES: u64 = 16 << 30;
const SMALL_STEP_KIB: std::ffi::c_long = 32 << 10;

// SAFETY: the section holds pointers to functions that the loader calls before `main`, and this one needs nothing of
// Rust's runtime. `main` would be too late: that runtime allocates, and so makes the first reservation.
#[unsafe(link_section = ".init_array.00099")]
#[used]
static BEFORE_THE_FIRST_ALLOCATION: extern "C" fn() = reserve_in_small_steps;

extern "C" fn reserve_in_small_steps() {
    let mut limits = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);
    if limits.any(|limit| limit < ROOMY_BYTES) {
        // SAFETY: there is one thread, and the call only sets a variable.
        unsafe { sys::mi_option_set(sys::mi_option_arena_reserve, SMALL_STEP_KIB) };
    }
}
