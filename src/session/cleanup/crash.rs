//! Handles crashes, interrupts and LLVM's fatal errors: reports them, cleans up, and starts offlink again if a second
//! try may succeed.

use super::leftovers::{Leftovers, leftovers};
use crate::ffi;
use crate::ffi::limits::Limit;
use crate::ffi::signals::{self, Signal, ThreadId};
use crate::report::{diagnostics, progress};
use crate::session::{jobs, room};
use anyhow::{Context, Result};
use memmap2::MmapMut;
use parking_lot::{Mutex, MutexGuard};
use std::cell::RefCell;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, io, mem};

const CRASH_VARIABLE: &str = "OFFLINK_EARLIER_CRASH";
const SHORTAGE_VARIABLE: &str = "OFFLINK_EARLIER_SHORTAGE";
const RESERVE_BYTES: usize = 8 << 20;

/// A limit on the address space. LLVM and Rust abort when an allocation fails, so the limit may be the cause of any
/// crash.
struct LimitedMemory {
    limit: Limit,
    threads: usize,
    /// Address space that is freed on a crash, since cleaning up needs to allocate too.
    reserve: Option<MmapMut>,
}

static LIMITED_MEMORY: Mutex<Option<LimitedMemory>> = Mutex::new(None);
/// What each thread is inside of, as given to `doing`. The innermost comes last.
static ACTIVITIES: Mutex<Vec<(ThreadId, String)>> = Mutex::new(Vec::new());
static IS_LINK: AtomicBool = AtomicBool::new(false);
static STARTS_AGAIN: AtomicBool = AtomicBool::new(false);

/// Runs `work`, and adds "while `activity`" to its error or to the report of a crash inside it.
pub fn doing<T>(activity: String, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let entry = (signals::current_thread(), activity);
    ACTIVITIES.lock().push(entry.clone());
    let result = work();
    ACTIVITIES.lock().retain(|other| *other != entry);
    result.context(entry.1)
}

fn activity_of(thread: ThreadId) -> String {
    let activities = ACTIVITIES.lock();
    let own = activities.iter().rfind(|activity| activity.0 == thread);
    own.map(|activity| format!(" while {}", activity.1)).unwrap_or_default()
}

/// As `watch_signals`, but the report of a crash also says how to pack the link.
pub fn watch_signals_in_link() -> io::Result<()> {
    IS_LINK.store(true, SeqCst);
    watch_signals()
}

pub fn watch_signals() -> io::Result<()> {
    signals::watch(|signal| match signal {
        Signal::Crash { name, thread } => crashed(name, thread),
        Signal::Interrupt(limit) => {
            wind_up(leftovers(), limit.map(|limit| format!("the link has reached {limit}: raise it")));
        }
    })
}

fn crashed(signal: &str, thread: ThreadId) {
    let memory = LIMITED_MEMORY.lock().take().map(|LimitedMemory { limit, threads, reserve }| {
        drop(reserve);
        (limit, threads)
    });
    let leftovers = leftovers();
    let message = format!("crashed ({signal}){}", activity_of(thread));
    match memory {
        Some((limit, 2..)) => {
            diagnostics::note(format_args!("{message}, perhaps at {limit}; starting again with one thread"));
            start_again(leftovers, SHORTAGE_VARIABLE, message);
        }
        Some((limit, _)) => fail(leftovers, message + &room::advice(&limit)),
        // Unlike `-Wl,`, the variable also reaches offlink as `lld`.
        None if IS_LINK.load(SeqCst) => {
            fail(leftovers, message + "\n  To report this, link again with OFFLINK_FLAGS=--reproduce=bug.tar.")
        }
        None => fail(leftovers, message),
    }
}

type Wording = Box<dyn Fn(&str) -> String>;

thread_local! {
    static WORDING: RefCell<Option<Wording>> = const { RefCell::new(None) };
}

/// Runs `work`. If LLVM has a fatal error inside it, `reword` turns LLVM's reason into the text that the user sees.
pub fn rewording<T>(reword: impl Fn(&str) -> String + 'static, work: impl FnOnce() -> T) -> T {
    let outer = WORDING.replace(Some(Box::new(reword)));
    let result = work();
    WORDING.set(outer);
    result
}

/// The handler of LLVM's fatal errors.
pub fn llvm_failed(reason: &str) -> ! {
    let reason = WORDING.take().map_or(reason.into(), |reword| reword(reason));
    let leftovers = leftovers();
    let message = format!("LLVM failed{}: {reason}", activity_of(signals::current_thread()));
    fail(leftovers, message);
    signals::exit_now()
}

/// Cleans up and ends the process, whatever its other threads are doing. With an `error`, it prints that and exits with
/// status 1.
pub fn leave_at_once(error: Option<String>) -> ! {
    let status = i32::from(error.is_some());
    wind_up(leftovers(), error);
    signals::exit_with(status)
}

fn fail(leftovers: MutexGuard<Leftovers>, message: String) {
    match STARTS_AGAIN.load(SeqCst) {
        true => start_again(leftovers, CRASH_VARIABLE, message),
        false => wind_up(leftovers, Some(message)),
    }
}

/// Prints the error, if any, and cleans up. It never releases its locks, so other threads block before they start
/// anything new.
fn wind_up(mut leftovers: MutexGuard<Leftovers>, message: Option<String>) {
    mem::forget(ACTIVITIES.lock());
    progress::clear();
    message.iter().for_each(diagnostics::error);
    leftovers.remove();
    jobs::leave_jobserver();
    mem::forget(leftovers);
}

/// Replaces the process with a new run of the same command, which finds `message` in the environment as `variable`.
fn start_again(leftovers: MutexGuard<Leftovers>, variable: &str, message: String) {
    wind_up(leftovers, None);
    signals::cancel_deadline();
    let mut arguments = env::args_os();
    let mut again = Command::new("/proc/self/exe");
    again.arg0(arguments.next().unwrap_or_default()).args(arguments).envs(ffi::taken_variables());
    let _ = again.env(variable, &message).exec();
    diagnostics::error(message);
}

/// Makes a crash start the program again, which then learns of it from `earlier_crash`.
pub fn start_again_on_crash() {
    STARTS_AGAIN.store(true, SeqCst);
}

pub fn earlier_crash() -> Option<String> {
    env::var(CRASH_VARIABLE).ok()
}

/// Makes a crash blame `limit`. If the link has several threads, a crash starts it again with one instead.
pub fn expect_shortage(limit: Limit, threads: usize) {
    *LIMITED_MEMORY.lock() = Some(LimitedMemory { limit, threads, reserve: MmapMut::map_anon(RESERVE_BYTES).ok() });
}

/// Whether this process is that second try.
pub fn has_run_short() -> bool {
    env::var_os(SHORTAGE_VARIABLE).is_some()
}
