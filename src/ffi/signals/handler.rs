//! Installs signal handlers.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

/// The signals that ask a process to end, which offlink calls interrupts.
pub(super) const INTERRUPTS: [c_int; 6] =
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXCPU, libc::SIGXFSZ];

/// # Safety
/// `handler` makes only async-signal-safe calls.
pub(super) unsafe fn handle(number: c_int, handler: extern "C" fn(c_int, &libc::siginfo_t, *mut c_void)) {
    // SAFETY: all zeros is a valid sigaction, and the caller vouches for the handler.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut action);
        // nohup and background jobs ask for an interrupt to be ignored.
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            libc::sigaction(number, &action, ptr::null_mut());
        }
    }
}
