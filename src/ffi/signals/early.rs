//! Removes one file on an interrupt. Unlike the watcher, this needs no thread, so it suits a link that may soon `exec`
//! the host linker.

use super::handler::{INTERRUPTS, handle};
use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

/// Null, or a path that is never freed.
static FILE_TO_REMOVE: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

/// Until `watch` takes over or `spare_file` is called, an interrupt removes the file before it ends the process.
pub fn remove_on_interrupt(file: &Path) {
    let Ok(file) = CString::new(file.as_os_str().as_bytes()) else { return };
    FILE_TO_REMOVE.store(file.into_raw(), SeqCst);
    // SAFETY: `remove_and_die` makes only async-signal-safe calls.
    INTERRUPTS.into_iter().for_each(|number| unsafe { handle(number, remove_and_die) });
}

pub fn spare_file() {
    FILE_TO_REMOVE.store(ptr::null_mut(), SeqCst);
}

extern "C" fn remove_and_die(number: c_int, _info: &libc::siginfo_t, _context: *mut c_void) {
    let file = FILE_TO_REMOVE.load(SeqCst);
    // SAFETY: unlink, signal and raise are async-signal-safe, and the path stays valid. The signal is blocked here, and
    // takes effect on return.
    unsafe {
        if !file.is_null() {
            libc::unlink(file);
        }
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}
