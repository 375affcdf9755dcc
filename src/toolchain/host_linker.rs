//! The host linker: which one it is, how it behaves, and the final command.

use crate::cli::{self, Family, Line, Mode, Options, Topic};
use crate::format::script::{self, ScriptCommand};
use crate::session::{Session, exec};
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct HostLinker {
    pub path: PathBuf,
    pub family: Family,
    /// An argument of the line that the linker must not see.
    pub omitted_argument: Option<&'static str>,
}

impl HostLinker {
    pub fn find(options: &Options) -> Result<HostLinker> {
        let real_of = |mode| Path::new(if let Some(Mode::Ld { real }) = mode { real } else { "ld" });
        let name = match &options.linker_path {
            Some(path) if !cli::names::is_offlink(path) => path,
            // `-B` and `-fuse-ld` together name us as our own host linker.
            Some(path) => real_of(path.file_name().and_then(cli::names::mode_of_name)),
            None => real_of(Some(options.mode)),
        };
        // With `--emit-fatbin-only` there is no host link, so the linker need not exist.
        let path = cli::names::find_real(name).or_else(|| options.emit_fatbin_only.then(|| name.into()));
        let path = path.with_context(|| {
            format!("cannot find the host linker {}: install it, or name one with --linker-path", name.display())
        })?;
        Ok(HostLinker { family: Family::of(&path), path, omitted_argument: None })
    }

    /// The folders that the linker searches after those of `-L`. GNU ld prints them with its built-in script.
    pub fn default_folders(&self) -> Vec<OsString> {
        match self.family {
            Family::Gnu => {
                let printed =
                    Command::new(&self.path).arg("--verbose").output().map(|output| output.stdout).unwrap_or_default();
                let folders =
                    script::parse(&printed).unwrap_or_default().into_iter().flat_map(|command| match command {
                        ScriptCommand::SearchDir(folders) => folders,
                        _ => Vec::new(),
                    });
                folders.map(|folder| OsStr::from_bytes(folder).to_owned()).collect()
            }
            Family::Gold => vec!["=/lib".into(), "=/usr/lib".into()],
            Family::Lld | Family::Mold => Vec::new(),
        }
    }

    /// Becomes the linker, to print its help or version.
    pub fn describe(&self, topic: Topic) -> Result<()> {
        exec(Command::new(&self.path).arg(if topic == Topic::Help { "--help" } else { "--version" }))
    }

    /// Links a line that needs nothing from us.
    pub fn take_over(&self, session: &Session) -> Result<()> {
        let mut command = Command::new(&self.path);
        command
            .args(self.kept(&session.options.host_arguments))
            .args(self.thread_argument(session.options.threads.map(usize::from)));
        session.hand_over(command)
    }

    /// Links the line together with the objects that register its device images.
    /// `runtime` has the arguments for the OpenMP libraries that the line lacks.
    pub fn link(&self, session: &Session, line: &Line, registration: &[PathBuf], runtime: &[OsString]) -> Result<()> {
        let options = session.options;
        let (before, after) = options.host_arguments.split_at(line.after_output);
        let mut command = Command::new(&self.path);
        let runtime = if line.is_relocatable() { &[] } else { runtime };
        command
            .args(self.kept(before))
            .args(registration)
            .args(runtime)
            .args(self.kept(after))
            .args(self.thread_argument(session.fewer_threads().or(options.threads.map(usize::from))));
        // Only `__start_` and `__stop_` symbols refer to the offload entries, and lld does not count those.
        if line.collects_garbage && self.family == Family::Lld {
            command.args(["-z", "nostart-stop-gc"]);
        }
        session.run_program(command)
    }

    /// Whether this word of the line is passed on.
    pub fn takes(&self, word: &OsStr) -> bool {
        self.omitted_argument.is_none_or(|omitted| word != omitted)
    }

    fn kept<'a>(&self, words: &'a [OsString]) -> impl Iterator<Item = &'a OsString> {
        words.iter().filter(|word| self.takes(word))
    }

    /// `--threads=N` is also the spelling of lld and mold.
    fn thread_argument(&self, threads: Option<usize>) -> Option<String> {
        threads.filter(|_| self.family.has_threads()).map(|count| format!("--threads={count}"))
    }
}
