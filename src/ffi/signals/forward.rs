//! Passes the signals that a command gets on to the child that it runs.

use super::end::send;
use super::handler::handle;
use std::ffi::{c_int, c_void};
use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const PASSED_ON: [c_int; 6] = [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP, libc::SIGUSR1, libc::SIGUSR2];

static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that came before there was a child.
static EARLY: AtomicI32 = AtomicI32::new(0);

pub struct Forwarder(());

impl Forwarder {
    /// From now on the signals in `PASSED_ON` do not end this process. It must have only one thread.
    pub fn start() -> Forwarder {
        // SAFETY: `pass_on` makes only async-signal-safe calls.
        PASSED_ON.into_iter().for_each(|number| unsafe { handle(number, pass_on) });
        Forwarder(())
    }

    pub fn wait_for(self, mut child: Child) -> io::Result<ExitStatus> {
        CHILD.store(child.id() as i32, SeqCst);
        if let early @ 1.. = EARLY.load(SeqCst) {
            send(child.id(), early);
        }
        child.wait().inspect(|_| CHILD.store(0, SeqCst))
    }
}

extern "C" fn pass_on(number: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    // The child gets Ctrl-C and Ctrl-\ from the terminal itself. Many programs skip their clean-up if they get a second
    // one.
    let is_from_keyboard = matches!(number, libc::SIGINT | libc::SIGQUIT) && info.si_code == libc::SI_KERNEL;
    match CHILD.load(SeqCst) {
        0 => EARLY.store(number, SeqCst),
        _ if is_from_keyboard => {}
        child => send(child as u32, number),
    }
}
