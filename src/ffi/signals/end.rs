//! Ends this process, or a child.

use rustix::process::{self, Pid, Resource, Rlimit};
use std::ffi::c_int;

pub fn terminate(process: u32) {
    send(process, libc::SIGTERM);
}

/// Ends a process group. SIGCONT follows, since a stopped process does not act on SIGTERM.
pub fn terminate_group(leader: u32) {
    if let Some(group) = Pid::from_raw(leader as i32) {
        let _ = [process::Signal::TERM, process::Signal::CONT].map(|signal| process::kill_process_group(group, signal));
    }
}

pub(super) fn send(id: u32, number: c_int) {
    if let (Some(id), Some(signal)) = (Pid::from_raw(id as i32), process::Signal::from_named_raw(number)) {
        let _ = process::kill_process(id, signal);
    }
}

/// Ends the process by this signal. Unlike an exit status, that tells a shell or make to stop too.
pub fn die_of(number: c_int) -> ! {
    // Our core dump would replace that of a child.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: the default action runs no code of ours.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
    exit_now()
}

/// Exits with status 1, without running libLLVM's destructors: other threads may still be inside the library.
pub fn exit_now() -> ! {
    exit_with(1)
}

pub fn exit_with(status: c_int) -> ! {
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(status) }
}
