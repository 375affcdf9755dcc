//! A program of three parts with a cache of its own.

use crate::common::project::{Project, kernel, stderr_of};
use crate::common::{Device, Target, files_under, json_of};
use assert_cmd::Command;
use serde_json::Value;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

pub const PARTS: usize = 3;
const HANG: Duration = Duration::from_secs(50);

pub struct Program {
    project: Project,
    /// What a link without a cache gives.
    uncached: Vec<u8>,
}

impl Deref for Program {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Program {
    pub fn new(target: Target) -> Program {
        let project = Project::new(target);
        // On a GPU, the runtime's variables make one part.
        let kernels = if target.device == Device::Cpu { PARTS } else { PARTS - 1 };
        let kernels: String = (0..kernels).map(|index| kernel(&format!("f{index}"), &index.to_string())).collect();
        project.compile("main.c", &format!("{kernels}int main(void) {{ return f0() != 0 || f1() != 1; }}\n"));
        let mut program = Program { project, uncached: Vec::new() };
        program.link_to("app").env("OFFLINK_CACHE", "off").assert().success();
        program.uncached = program.read("app");
        program
    }

    pub fn link_to(&self, output: &str) -> Command {
        self.with_own_cache(self.project.link(&["main.o", "-Wl,--partition=kernel,--explain", "-o", output]))
    }

    /// Links with these variables set. The output must be that of a link without a cache.
    pub fn link_with(&self, variables: &[(&str, &str)]) -> Report {
        let messages = stderr_of(self.link_to("app").envs(variables.iter().copied()).assert().success());
        self.report("app", messages)
    }

    pub fn report(&self, output: &str, messages: String) -> Report {
        assert!(self.read(output) == self.uncached, "the cache changed the output:\n{messages}");
        Report(messages)
    }

    pub fn cache_command(&self, arguments: &[&str]) -> Command {
        self.with_own_cache(self.offlink(&[&["cache"], arguments].concat()))
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        json_of(self.cache_command(arguments).arg("--json"))
    }

    pub fn store(&self) -> PathBuf {
        self.join("cache/link-cache")
    }

    /// The files of the store's shards, unfinished ones included.
    pub fn entries(&self) -> Vec<PathBuf> {
        files_under(&self.store()).into_iter().filter(|file| file.parent() != Some(&self.store())).collect()
    }

    /// Removes the local cache, so that the next link is like one on another machine.
    pub fn forget(&self) {
        let _ = fs::remove_dir_all(self.join("cache"));
    }

    /// As `Project::with_own_cache`, but a command that hangs is ended.
    pub fn with_own_cache(&self, mut command: Command) -> Command {
        command.timeout(HANG);
        self.project.with_own_cache(command)
    }
}

/// What a link with `--explain` printed.
pub struct Report(pub String);

impl Report {
    pub fn reused(&self) -> usize {
        let ending = format!(" of {PARTS} parts came from the cache");
        let count = self.0.lines().find_map(|line| line.strip_prefix("offlink: ")?.split_once(&ending)?.0.parse().ok());
        count.unwrap_or_else(|| panic!("no count of parts in:\n{}", self.0))
    }

    #[track_caller]
    pub fn reuses(self, parts: usize) -> Report {
        assert_eq!(self.reused(), parts, "{}", self.0);
        self
    }

    #[track_caller]
    pub fn is_quiet(&self) {
        assert!(!self.0.contains("warning"), "{}", self.0);
    }

    #[track_caller]
    pub fn warns_once(&self, words: &str) {
        let warnings: Vec<_> = self.0.lines().filter(|line| line.contains("warning")).collect();
        assert!(matches!(warnings[..], [only] if only.contains(words)), "expected {words:?} once in:\n{}", self.0);
    }
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < HANG, "waited in vain");
        thread::sleep(Duration::from_millis(10));
    }
}
