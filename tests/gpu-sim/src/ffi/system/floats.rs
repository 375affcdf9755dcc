//! Keeps the host's floating-point modes from the simulated GPU. `-ffast-math` has a program flush subnormal numbers.

use std::ffi::c_int;
use std::ptr;

/// Room for any host's `fenv_t`.
type Modes = [u64; 16];

unsafe extern "C" {
    fn fegetenv(modes: *mut Modes) -> c_int;
    fn fesetenv(modes: *const Modes) -> c_int;
}

pub fn with_usual_modes<T>(action: impl FnOnce() -> T) -> T {
    let mut saved = Modes::default();
    // SAFETY: there is room for the modes, and glibc takes the address -1 (`FE_DFL_ENV`) for the default ones.
    unsafe {
        fegetenv(&mut saved);
        fesetenv(ptr::without_provenance(usize::MAX));
    }
    let result = action();
    // SAFETY: these are the modes that were read.
    unsafe { fesetenv(&saved) };
    result
}
