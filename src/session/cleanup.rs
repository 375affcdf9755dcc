//! Removes what a link leaves behind, whether it ends by itself, by a crash or by a signal.

use super::room;
use crate::ffi;
use crate::ffi::limits::Limit;
use crate::ffi::signals::{self, Signal, ThreadId};
use crate::report::{diagnostics, progress};
use anyhow::{Context, Result};
use memmap2::MmapMut;
use std::cell::RefCell;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, fs, io, mem, thread};

const CRASH_VARIABLE: &str = "OFFLINK_EARLIER_CRASH";
const SHORTAGE_VARIABLE: &str = "OFFLINK_EARLIER_SHORTAGE";
const BALLAST_BYTES: usize = 8 << 20;

/// Held while a file or a child is made, so that none appears behind the clean-up's back.
pub(super) struct Leftovers {
    pub folder: Option<PathBuf>,
    /// Half-written ones outside the folder.
    pub files: Vec<PathBuf>,
    pub children: Vec<u32>,
    /// Process groups.
    pub groups: Vec<u32>,
    shared_folders: Vec<PathBuf>,
    output: Option<PathBuf>,
    activities: Vec<(ThreadId, String)>,
    starts_again: bool,
    memory: Option<LimitedMemory>,
}

/// LLVM and Rust abort when an allocation fails, so under a limit any crash may be that.
struct LimitedMemory {
    limit: Limit,
    threads: usize,
    /// Given back on a crash, since cleaning up allocates too.
    ballast: Option<MmapMut>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    folder: None,
    files: Vec::new(),
    children: Vec::new(),
    groups: Vec::new(),
    shared_folders: Vec::new(),
    output: None,
    activities: Vec::new(),
    starts_again: false,
    memory: None,
});

pub(super) fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Leftovers {
    fn remove(&mut self) {
        let had_children = !self.children.is_empty() || !self.groups.is_empty();
        self.groups.drain(..).for_each(signals::terminate_group);
        self.children.drain(..).for_each(signals::terminate);
        if had_children {
            // Lets them finish the file that they are creating.
            thread::sleep(Duration::from_millis(100));
        }
        self.shared_folders.drain(..).for_each(|folder| remove_shared(&folder));
        if let Some(folder) = self.folder.take() {
            let _ = fs::remove_dir_all(folder);
        }
        for file in self.files.drain(..).chain(self.output.take()).filter(|file| file.is_file()) {
            let _ = fs::remove_file(file);
        }
    }

    fn activity(&self, thread: ThreadId) -> String {
        let own = self.activities.iter().rfind(|activity| activity.0 == thread);
        own.map(|activity| format!(" while {}", activity.1)).unwrap_or_default()
    }
}

/// Cleans up when dropped. The output goes too unless it is kept: a stale program must not pass for the new one.
pub(super) struct Guard(());

impl Guard {
    pub fn new(output: Option<&Path>) -> Guard {
        leftovers().output = output.map(Path::to_owned);
        output.into_iter().filter(|output| output.is_file()).for_each(signals::remove_on_interrupt);
        Guard(())
    }

    pub fn keep_output(&mut self) {
        leftovers().output = None;
        signals::spare_file();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        leftovers().remove();
    }
}

/// The temporary folder, created on first use.
pub fn folder() -> Result<PathBuf> {
    let mut leftovers = leftovers();
    if let Some(folder) = &leftovers.folder {
        return Ok(folder.clone());
    }
    let created = tempfile::Builder::new().prefix("offlink-").tempdir().with_context(|| {
        format!("cannot create a folder in {} (set TMPDIR to a writable folder)", env::temp_dir().display())
    })?;
    Ok(leftovers.folder.insert(created.keep()).clone())
}

/// A folder in which other machines write too, as the same user. It is removed when this is dropped.
pub struct SharedFolder(PathBuf);

impl SharedFolder {
    pub fn create(parent: &Path) -> io::Result<SharedFolder> {
        fs::create_dir_all(parent)?;
        let (mut leftovers, mut builder) = (leftovers(), tempfile::Builder::new());
        builder.prefix("offlink-cluster-").rand_bytes(10).permissions(fs::Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(parent)?.keep();
        leftovers.shared_folders.push(folder.clone());
        Ok(SharedFolder(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for SharedFolder {
    fn drop(&mut self) {
        remove_shared(&self.0);
        leftovers().shared_folders.retain(|other| *other != self.0);
    }
}

/// Files may appear while it is being emptied, but none after it has gone.
fn remove_shared(folder: &Path) {
    for _attempt in 0..20 {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => thread::sleep(Duration::from_millis(50)),
            _ => return,
        }
    }
}

/// Gives `work` an empty folder, for a command that is no link.
pub fn in_temporary_folder<T>(work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let _guard = Guard::new(None);
    work(&folder()?)
}

/// Runs `work`, and adds "while `activity`" to its error or to the report of a crash inside it.
pub fn doing<T>(activity: String, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let entry = (signals::current_thread(), activity);
    leftovers().activities.push(entry.clone());
    let result = work();
    leftovers().activities.retain(|other| *other != entry);
    result.context(entry.1)
}

pub fn watch_signals() -> io::Result<()> {
    signals::watch(|signal| match signal {
        Signal::Crash { name, thread } => crashed(name, thread),
        Signal::Interrupt(limit) => {
            give_up(leftovers(), limit.map(|limit| format!("the link has reached {limit}: raise it")));
        }
    })
}

fn crashed(signal: &str, thread: ThreadId) {
    let mut leftovers = leftovers();
    let memory = leftovers.memory.take().map(|LimitedMemory { limit, threads, ballast }| {
        drop(ballast);
        (limit, threads)
    });
    let message = format!("crashed ({signal}){}", leftovers.activity(thread));
    match memory {
        Some((limit, 2..)) => {
            diagnostics::note(format_args!("{message}, perhaps at {limit}; starting again with one thread"));
            start_again(leftovers, SHORTAGE_VARIABLE, message);
        }
        Some((limit, _)) => fail(leftovers, message + &room::advice(&limit)),
        None => fail(leftovers, message),
    }
}

type Wording = Box<dyn Fn(&str) -> String>;

thread_local! {
    static WORDING: RefCell<Option<Wording>> = const { RefCell::new(None) };
}

/// Runs `work`. If LLVM cannot go on inside it, `reword` gives what the user is told of its reason.
pub fn rewording<T>(reword: impl Fn(&str) -> String + 'static, work: impl FnOnce() -> T) -> T {
    let outer = WORDING.replace(Some(Box::new(reword)));
    let result = work();
    WORDING.set(outer);
    result
}

/// What LLVM calls when it cannot go on.
pub fn llvm_failed(reason: &str) -> ! {
    let reason = WORDING.take().map_or(reason.into(), |reword| reword(reason));
    let leftovers = leftovers();
    let message = format!("LLVM failed{}: {reason}", leftovers.activity(signals::current_thread()));
    fail(leftovers, message);
    signals::exit_now()
}

/// Cleans up and ends the process, whatever its other threads are doing. It fails if there is an `error`.
pub fn leave_at_once(error: Option<String>) -> ! {
    let status = i32::from(error.is_some());
    give_up(leftovers(), error);
    signals::exit_with(status)
}

fn fail(leftovers: MutexGuard<Leftovers>, message: String) {
    match leftovers.starts_again {
        true => start_again(leftovers, CRASH_VARIABLE, message),
        false => give_up(leftovers, Some(message)),
    }
}

/// Keeps the lock for good, so that other threads stop at their next step until the process ends.
fn give_up(mut leftovers: MutexGuard<Leftovers>, message: Option<String>) {
    progress::clear();
    message.iter().for_each(diagnostics::error);
    leftovers.remove();
    super::jobs::leave_jobserver();
    mem::forget(leftovers);
}

/// The new process finds the message in `variable`.
fn start_again(leftovers: MutexGuard<Leftovers>, variable: &str, message: String) {
    give_up(leftovers, None);
    signals::cancel_deadline();
    let mut arguments = env::args_os();
    let mut again = Command::new("/proc/self/exe");
    again.arg0(arguments.next().unwrap_or_default()).args(arguments).envs(ffi::taken_variables());
    let _ = again.env(variable, &message).exec();
    diagnostics::error(message);
}

/// Makes a crash start the program again, which then learns of it from `earlier_crash`.
pub fn start_again_on_crash() {
    leftovers().starts_again = true;
}

pub fn earlier_crash() -> Option<String> {
    env::var(CRASH_VARIABLE).ok()
}

/// Makes a crash name the limit, or with several threads start the program again, which then `has_run_short`.
pub(super) fn expect_shortage(limit: Limit, threads: usize) {
    leftovers().memory = Some(LimitedMemory { limit, threads, ballast: MmapMut::map_anon(BALLAST_BYTES).ok() });
}

pub(super) fn has_run_short() -> bool {
    env::var_os(SHORTAGE_VARIABLE).is_some()
}
