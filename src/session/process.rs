//! Runs other programs, or with `--dry-run` only prints their commands.

use super::cleanup;
use super::state::Session;
use crate::cli::{Family, ld_syntax, response};
use crate::ffi::limits::Supply;
use crate::ffi::signals;
use crate::report::diagnostics;
use anyhow::{Context, Result, bail};
use parking_lot::RwLock;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use std::{fmt, fs, io, iter, thread};

/// If a program cannot start for lack of a resource, these are the pauses before each further try. Other processes may
/// free the resource meanwhile.
const PAUSES_MS: [u64; 7] = [10, 20, 50, 100, 200, 500, 1000];

/// Device tools hold this for reading, so they run side by side. One that is retried alone holds it for writing.
static TOOLS: RwLock<()> = RwLock::new(());

/// A tool ran and failed.
#[derive(Debug)]
pub struct ToolFailure {
    program: PathBuf,
    status: ExitStatus,
    pub messages: String,
}

impl fmt::Display for ToolFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} failed ({})", self.program.display(), self.status)?;
        self.messages.lines().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl std::error::Error for ToolFailure {}

impl ToolFailure {
    /// False if a signal ended it.
    pub fn has_exited(&self) -> bool {
        self.status.code().is_some()
    }
}

/// Becomes the program. Returns only if that fails.
pub fn exec<T>(command: &mut Command) -> Result<T> {
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
}

impl Session<'_> {
    /// Runs a device tool. Returns what it printed, so that parallel tools do not mix their messages.
    pub fn run_tool(&self, mut command: Command) -> Result<String> {
        let is_under_tight_limit = self.fewer_threads().is_some();
        if is_under_tight_limit {
            keep_to_one_thread(&mut command);
        }
        if !self.announce(&command) {
            return Ok(String::new());
        }
        let folder = cleanup::folder()?;
        let mut run = || {
            self.run_to_end(&mut command, |command| {
                command.env("TMPDIR", &folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
            })
        };
        let beside_others = TOOLS.read();
        match run() {
            // Tools that ran at the same time may have used up a resource, so try once more alone.
            Err(error) if is_under_tight_limit || !Supply::wanting_in(&format!("{error:#}")).is_empty() => {
                drop(beside_others);
                let _alone = TOOLS.write();
                run()
            }
            result => result,
        }
    }

    /// Runs a program with offlink's own standard input, output and error.
    pub fn run_program(&self, mut command: Command) -> Result<()> {
        if self.announce(&command) {
            self.clean_up_on_signals()?;
            self.run_to_end(&mut command, |_| {})?;
        }
        Ok(())
    }

    /// Runs the link's last program. If there is nothing to report or to clean up afterwards, the program replaces this
    /// process.
    pub fn hand_over(&self, mut command: Command) -> Result<()> {
        let options = self.options;
        let has_report = options.verbose || options.dry_run || options.time || options.time_trace.is_some();
        if !has_report && !signals::is_watching() {
            // `exec` returns only if it fails. `run_program` then tries a response file, or reports the cause.
            let _ = command.exec();
        }
        self.run_program(command)
    }

    /// Prints the command under `--wrapper-verbose` or `--dry-run`. Returns whether to run it.
    pub fn announce(&self, command: &Command) -> bool {
        if self.options.verbose || self.options.dry_run {
            let words = iter::once(command.get_program()).chain(command.get_args());
            let quoted: Vec<_> = words.map(|word| quote(&word.to_string_lossy())).collect();
            diagnostics::print(format_args!(" {}", quoted.join(" ")));
        }
        !self.options.dry_run
    }

    /// `connect` sets up the child's streams. If the line is too long for the system, the arguments go into a response
    /// file.
    fn run_to_end(&self, command: &mut Command, connect: impl Fn(&mut Command)) -> Result<String> {
        let program = PathBuf::from(command.get_program());
        connect(command);
        let child = match spawn(command) {
            Err(error) if error.kind() == io::ErrorKind::ArgumentListTooLong => {
                let mut shorter = with_response_file(command, &cleanup::folder()?)?;
                connect(&mut shorter);
                spawn(&mut shorter)
            }
            child => child,
        };
        outcome(program, child)
    }
}

/// The same command, with its arguments moved to a new file in `folder`.
fn with_response_file(command: &Command, folder: &Path) -> Result<Command> {
    let file = tempfile::Builder::new().suffix(".rsp").tempfile_in(folder)?.keep()?.1;
    fs::write(&file, response::join(command.get_args())).with_context(|| format!("cannot write {}", file.display()))?;
    let mut shorter = Command::new(command.get_program());
    shorter.arg(ld_syntax::joined("@", file));
    if let Some(current) = command.get_current_dir() {
        shorter.current_dir(current);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shorter.env(name, value),
            None => shorter.env_remove(name),
        };
    }
    Ok(shorter)
}

/// lld and mold start a thread for each core, and abort if they cannot. This tells them to use one, also when `tool` is
/// a clang that runs them.
fn keep_to_one_thread(tool: &mut Command) {
    let has_threads = |program: &[u8]| Family::of(Path::new(OsStr::from_bytes(program))).has_threads();
    if has_threads(tool.get_program().as_bytes()) {
        tool.arg("--threads=1");
    } else if tool.get_args().filter_map(|word| word.as_bytes().strip_prefix(b"--ld-path=")).any(has_threads) {
        tool.arg("-Wl,--threads=1");
    }
}

/// Runs a program outside any link. Returns what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let child = spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    outcome(command.get_program().into(), child)
}

/// Runs a program outside any link, with offlink's own standard input, output and error.
pub fn run_in_the_open(command: &mut Command) -> Result<()> {
    outcome(command.get_program().into(), spawn(command)).map(drop)
}

fn outcome(program: PathBuf, child: io::Result<Child>) -> Result<String> {
    let Output { status, stdout, stderr } =
        child.and_then(wait).with_context(|| format!("cannot run {}", program.display()))?;
    let messages = String::from_utf8_lossy(&[stdout, stderr].concat()).trim_end().to_owned();
    if !status.success() {
        bail!(ToolFailure { program, status, messages });
    }
    Ok(messages)
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut pauses = PAUSES_MS.into_iter().map(Duration::from_millis);
    loop {
        let mut leftovers = cleanup::leftovers();
        let child = command.spawn().inspect(|child| leftovers.children.push(child.id()));
        drop(leftovers);
        match (child, pauses.next()) {
            (Err(error), Some(pause)) if !Supply::wanting_in(&error.to_string()).is_empty() => thread::sleep(pause),
            (child, _) => return child,
        }
    }
}

fn wait(child: Child) -> io::Result<Output> {
    let id = child.id();
    let output = child.wait_with_output();
    cleanup::leftovers().children.retain(|&other| other != id);
    output
}

/// Quotes a word for a POSIX shell, if it needs that.
pub fn quote(word: &str) -> String {
    // No argument or path holds a NUL, the one thing that a shell cannot be given.
    shlex::Quoter::new().allow_nul(true).quote(word).map_or_else(|_| word.into(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_with_a_response_file_keeps_its_folder_and_its_variables() {
        let folder = tempfile::tempdir().unwrap();
        let mut long = Command::new("tool");
        long.args(["-o", "a b"]).current_dir("elsewhere").env("SET", "1").env_remove("UNSET");
        let short = with_response_file(&long, folder.path()).unwrap();
        assert_eq!(short.get_args().len(), 1);
        assert_eq!(response::expand(short.get_args().map(Into::into).collect()).unwrap(), ["-o", "a b"]);
        assert_eq!(short.get_current_dir(), Some("elsewhere".as_ref()));
        assert!(short.get_envs().eq(long.get_envs()));
    }
}
