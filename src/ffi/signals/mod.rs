//! Turns crashes and interrupts into an ordinary call on a thread of its own, where cleaning up is allowed.

mod early;
mod relay;

pub use early::{remove_on_interrupt, spare_file};
pub use relay::Relay;

use rustix::process::{self, Pid, Resource, Rlimit};
use std::ffi::{c_int, c_void};
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, ptr, thread};

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
];
const INTERRUPTS: [c_int; 6] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXCPU, libc::SIGXFSZ];

/// A crashed thread may hold a lock that cleaning up needs; the process then ends after this long.
const CLEANUP_SECONDS: u32 = 10;

static PIPE: AtomicI32 = AtomicI32::new(-1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(i32);

pub enum Signal {
    Crash {
        name: &'static str,
        thread: ThreadId,
    },
    /// With the limit that it enforces, if it is one of those.
    Interrupt(Option<&'static str>),
}

pub fn current_thread() -> ThreadId {
    ThreadId(rustix::thread::gettid().as_raw_pid())
}

/// Calls `clean_up` on the first crash or interrupt, and then ends the process.
pub fn watch(clean_up: fn(Signal)) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut message = [[0; 4]; 2];
        if reader.read_exact(message.as_flattened_mut()).is_err() {
            return;
        }
        let [number, thread] = message.map(i32::from_ne_bytes);
        match crash_name(number) {
            Some(name) => clean_up(Signal::Crash { name, thread: ThreadId(thread) }),
            None => {
                clean_up(Signal::Interrupt(match number {
                    libc::SIGXCPU => Some("the limit on CPU time (ulimit -t)"),
                    libc::SIGXFSZ => Some("the limit on a file's size (ulimit -f)"),
                    _ => None,
                }));
                die_of(number);
            }
        }
        exit_now();
    })?;
    PIPE.store(writer.into_raw_fd(), Ordering::SeqCst);

    for number in CRASHES.map(|(number, _)| number).into_iter().chain(INTERRUPTS) {
        // SAFETY: `forward` makes only async-signal-safe calls.
        unsafe { handle(number, forward) };
    }
    Ok(())
}

pub fn is_watching() -> bool {
    PIPE.load(Ordering::SeqCst) >= 0
}

/// # Safety
/// `handler` makes only async-signal-safe calls.
unsafe fn handle(number: c_int, handler: extern "C" fn(c_int, &libc::siginfo_t, *mut c_void)) {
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

/// Dying of the signal itself tells a shell or make to stop too.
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

/// Stops the time limit on cleaning up, which would outlast an `exec`.
pub fn cancel_deadline() {
    // SAFETY: alarm has no preconditions.
    unsafe { libc::alarm(0) };
}

fn crash_name(number: c_int) -> Option<&'static str> {
    CRASHES.iter().find(|crash| crash.0 == number).map(|crash| crash.1)
}

extern "C" fn forward(number: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    let message = [number, current_thread().0];
    // SAFETY: alarm, write and pause are async-signal-safe, and `message` outlives the write.
    unsafe {
        libc::alarm(CLEANUP_SECONDS);
        libc::write(PIPE.load(Ordering::SeqCst), message.as_ptr().cast(), size_of_val(&message));
        // A thread that merely caught another process's signal goes on: it may hold a lock that we need.
        if crash_name(number).is_some() && info.si_code != libc::SI_USER {
            loop {
                libc::pause();
            }
        }
    }
}

pub fn terminate(process: u32) {
    send(process, libc::SIGTERM);
}

/// Those of its processes that are stopped end too.
pub fn terminate_group(leader: u32) {
    if let Some(group) = Pid::from_raw(leader as i32) {
        let _ = [process::Signal::TERM, process::Signal::CONT].map(|signal| process::kill_process_group(group, signal));
    }
}

fn send(id: u32, number: c_int) {
    if let (Some(id), Some(signal)) = (Pid::from_raw(id as i32), process::Signal::from_named_raw(number)) {
        let _ = process::kill_process(id, signal);
    }
}

/// Fails the process without running libLLVM's destructors under threads that are still inside it.
pub fn exit_now() -> ! {
    exit_with(1)
}

pub fn exit_with(status: c_int) -> ! {
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(status) }
}
