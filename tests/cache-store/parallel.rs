//! Links in a parallel build.

use crate::gated::{Build, Resume, Running};
use crate::program::{PARTS, wait_until};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;

/// A jobserver as make 4.4 and ninja 1.13 set it up.
struct Fifo(File);

impl Fifo {
    fn new(build: &Build) -> Fifo {
        build.0.run_tool("mkfifo", &["fifo"]);
        Fifo(File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(build.0.join("fifo")).unwrap())
    }

    fn start<'a>(&self, build: &'a Build, flags: &str) -> Running<'a> {
        build.start("app", build.link("app", flags).env("MAKEFLAGS", " -j4 --jobserver-auth=fifo:fifo"))
    }

    fn add(&self, tokens: &str) {
        (&self.0).write_all(tokens.as_bytes()).unwrap();
    }

    fn take_all(&self) -> String {
        let mut tokens = Vec::new();
        (&self.0).read_to_end(&mut tokens).unwrap_err();
        tokens.sort_unstable();
        String::from_utf8(tokens).unwrap()
    }
}

#[test]
fn threads_without_a_token_leave_their_parts_to_the_cluster_whose_workers_need_none() {
    let build = Build::new();
    let fifo = Fifo::new(&build);
    build.write_cluster_command(r#"SLURM_CPUS_PER_TASK=1 exec "$@""#);
    let link = fifo.start(&build, "--threads=3,--cluster=./launch,--cluster-folder=shared,--cluster-after=0");
    build.settles_at(PARTS);
    let report = build.finish(link);
    assert!(report.0.contains("the cluster compiled 2 parts"), "{}", report.0);
    assert_eq!(fifo.take_all(), "");
}

#[test]
fn links_at_the_same_moment_compile_each_part_once() {
    let build = Build::new();
    let links = ["a", "b", "c", "d"].map(|output| build.start(output, &build.link(output, "--threads=2")));
    build.settles_at(PARTS);
    build.0.write("go", "");
    let reused: usize = links.into_iter().map(|link| link.succeeds().reused()).sum();
    assert_eq!([build.started().len(), reused], [PARTS, 3 * PARTS]);
}

#[test]
fn a_link_that_dies_or_is_stopped_holds_up_no_other() {
    let build = Build::new();
    for signal in ["-KILL", "-STOP"] {
        build.reset();
        let mut first = build.start("a", &build.link("a", "--threads=1"));
        wait_until(|| build.started().len() == 1);
        let second = build.start("b", &build.link("b", "--threads=1"));
        wait_until(|| build.started().len() == 2);
        let processes = build.started();
        build.0.write(&format!("go.{}", processes[1]), "");
        build.settles_at(PARTS);

        build.signal(signal, &processes[0]);
        let stopped = (signal == "-STOP").then(|| Resume(&build, &processes[0]));
        second.succeeds().reuses(0).is_quiet();
        build.0.write("go", "");
        if let Some(stopped) = stopped {
            drop(stopped);
            first.succeeds().reuses(PARTS - 1).is_quiet();
        } else {
            assert!(!first.ends().success());
        }
    }
}

#[test]
fn each_further_job_takes_a_token_and_every_ending_returns_it() {
    let build = Build::new();
    let fifo = Fifo::new(&build);

    // With no token at all, the other threads take turns with the link's own.
    let link = fifo.start(&build, "--threads=3");
    build.settles_at(1);
    build.0.write("go", "");
    link.succeeds().is_quiet();
    assert_eq!(fifo.take_all(), "");

    for ending in ["go", "fail", "-TERM"] {
        build.reset();
        fifo.add("a");
        let mut link = fifo.start(&build, "--threads=3,--wrapper-jobs=jobserver");
        build.settles_at(2);
        fifo.add("bc");
        wait_until(|| build.started().len() == 3);
        match ending {
            "-TERM" => build.signal(ending, &build.started()[0]),
            file => build.0.write(file, ""),
        }
        assert_eq!(link.ends().success(), ending == "go");
        assert_eq!(fifo.take_all(), "abc", "{ending}");
    }
}

#[test]
fn make_limits_the_jobs_and_gets_its_tokens_back() {
    let build = Build::new();
    // Without the +, make before 4.4 names a pipe that it has closed.
    for (prefix, jobs) in [("+", 2), ("", PARTS)] {
        build.reset();
        let link = build.link("app", "--threads=3");
        let words = std::iter::once(link.get_program()).chain(link.get_args());
        let recipe: Vec<_> = words.map(|word| format!("'{}'", word.display())).collect();
        build.0.write("Makefile", format!("all:\n\t@{prefix}{}\n", recipe.join(" ")));
        let make = build.start("app", build.0.with_own_cache(build.0.tool("make")).arg(format!("-j{jobs}")));
        build.settles_at(jobs);
        build.0.write("go", "");
        let report = make.succeeds();
        assert!(!report.0.contains("jobserver"), "{}", report.0);
    }
}

#[test]
fn wrapper_jobs_fixes_the_number_of_jobs() {
    let build = Build::new();
    let fifo = Fifo::new(&build);
    for jobs in [1, 3] {
        build.reset();
        let link = fifo.start(&build, &format!("--wrapper-jobs={jobs}"));
        build.settles_at(jobs);
        build.0.write("go", "");
        link.succeeds().is_quiet();
    }
    build.start("app", &build.link("app", "--wrapper-jobs=jobserver")).succeeds().warns_once("found no jobserver");
    for value in ["0", "many", "4097"] {
        let mut link = build.link("app", &format!("--wrapper-jobs={value}"));
        build.0.assert_refused(&mut link, &["--wrapper-jobs takes", value]);
    }
}
