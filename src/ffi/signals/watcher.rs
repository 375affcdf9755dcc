//! Turns crashes and interrupts into an ordinary call on a thread of its own. A signal handler itself may neither
//! allocate nor lock, so it could not clean up.

use super::end::{die_of, exit_now};
use super::handler::{INTERRUPTS, handle};
use std::ffi::{c_int, c_void};
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread;

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
];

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
    /// If the kernel sent it to enforce a resource limit, this names the limit.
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

/// Cancels the alarm that limits the time for cleaning up. It would otherwise survive an `exec`.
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
        // A thread that has crashed must not run on. One that only received a signal from another process does run on,
        // since it may hold a lock that cleaning up needs.
        if crash_name(number).is_some() && info.si_code != libc::SI_USER {
            loop {
                libc::pause();
            }
        }
    }
}
