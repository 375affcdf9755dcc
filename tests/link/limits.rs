//! Login nodes have many cores and low limits, and links get interrupted.

use crate::common::Target;
use crate::common::project::{OBJECTS, Project, kernel, stderr_of};
use assert_cmd::Command;
use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

/// `answer` is the sum of that many kernels, which give 1, 2 and so on.
fn with_kernels(target: Target, count: usize) -> Project {
    let project = Project::with_main(target);
    let kernels: String = (1..=count).map(|n| kernel(&format!("k{n}"), &n.to_string())).collect();
    let sum: String = (1..=count).map(|n| format!(" + k{n}()")).collect();
    project.compile("answer.c", &format!("{kernels}int answer(void) {{ return 0{sum}; }}"));
    project
}

/// Links with a part for each kernel, as on a machine of 32 cores. The limit is an option of `prlimit`.
fn link_under(project: &Project, limit: &str, arguments: &[&str]) -> Command {
    let mut link = project.tool("prlimit");
    link.args(["--core=0", limit]).args(project.wrapper_line(&[&OBJECTS, arguments].concat()));
    link.env("OFFLINK_FLAGS", "--allow-cuda-13 --threads=32 --partition=kernel").env("OFFLINK_CACHE", "off");
    link
}

/// Returns the flag for a CUDA toolkit whose ptxas runs `script` before it compiles a part.
fn ptxas_after(project: &Project, script: &str) -> &'static str {
    project.write_toolkit(&format!("case \"$*\" in *.part*.ptx*) {script} ;; esac\nexec \"$ptxas\" \"$@\""));
    "-Wl,--cuda-path=cuda"
}

#[test]
fn a_link_fits_in_little_memory_and_gives_the_same_program() {
    let project = with_kernels(Target::CPU_22, 8);
    link_under(&project, "--core=0", &[]).assert().success();
    let expected = project.read("app");
    // The second is just above what the allocator reserves at once where it may.
    for limit in ["--as=8000000000", "--as=1200000000", "--as=600000000", "--data=300000000"] {
        link_under(&project, limit, &[]).assert().success().stderr("");
        assert!(project.read("app") == expected, "{limit}");
    }
    project.assert_prints("36");
}

#[test]
fn slow_tools_need_few_descriptors() {
    let project = with_kernels(Target::SM_80, 24);
    let link = link_under(&project, "--nofile=40", &[ptxas_after(&project, "sleep 0.2"), "-Wl,--save-temps"]);
    project.with_own_cache(link).assert().success().stderr("");
    project.assert_prints("300");
}

/// Runs the link as a user who has no other process, and whom the limit binds. It does not bind root.
fn link_with_tasks(project: &Project, tasks: u32) -> Command {
    let folder = project.path();
    fs::copy(env!("CARGO_BIN_EXE_offlink"), folder.join("clang-linker-wrapper")).unwrap();
    let mut link = project.tool("env");
    if rustix::process::getuid().is_root() {
        let open = |path| fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
        [folder.into(), folder.join("tmp")].into_iter().for_each(open);
        let user = 1_000_000 + std::process::id();
        link.args(["setpriv", &format!("--reuid={user}"), &format!("--regid={user}"), "--clear-groups"]);
    } else {
        // Each user namespace has a count of its own.
        link.args(["unshare", "--user", "--map-current-user", "--pid", "--fork", "--mount-proc"]);
    }
    link.args(["prlimit", &format!("--nproc={tasks}"), "sh", "-c", "exec ./clang-linker-wrapper \"$@\"", "sh"]);
    link.args(&project.wrapper_line(&OBJECTS)[1..])
        .env("OFFLINK_FLAGS", "--allow-cuda-13 --threads=32 --partition=kernel");
    link.env("OFFLINK_CACHE", "off").env("TMPDIR", "/tmp");
    link
}

#[test]
fn a_link_and_its_linkers_need_few_processes() {
    let project = with_kernels(Target::CPU_22, 8);
    for tasks in [30, 6] {
        link_with_tasks(&project, tasks).assert().success().stderr("");
        project.assert_prints("36");
    }
    project.assert_fails(&mut link_with_tasks(&project, 1), &["the limit of 1 processes and threads (ulimit -u)"]);
}

#[test]
fn under_a_limit_lld_is_told_how_many_threads_fit() {
    let project = with_kernels(Target::GFX90A, 1);
    let commands = stderr_of(link_under(&project, "--nofile=32", &["-Wl,--wrapper-verbose"]).assert().success());
    let counts = commands.lines().filter(|line| line.contains("ld.lld ")).map(|line| {
        let count = line.rsplit_once("--threads=").unwrap().1;
        count.trim_end_matches('\'').parse().unwrap()
    });
    assert!(matches!(Vec::<u32>::from_iter(counts)[..], [1, 1..=4]), "{commands}");
}

#[test]
fn a_limit_that_one_thread_cannot_meet_is_named() {
    let project = Project::with_answer(Target::CPU_22);
    for (limit, name) in
        [("--as=150000000", "143.1 MiB of memory (ulimit -v)"), ("--nofile=4", "4 open files (ulimit -n)")]
    {
        project.assert_fails(&mut link_under(&project, limit, &[]), &[name, "raise it"]);
    }
}

#[test]
fn a_tool_that_ran_short_beside_others_runs_again_alone() {
    let project = with_kernels(Target::SM_80, 2);
    let flag = ptxas_after(&project, "if mkdir once 2>/dev/null; then echo 'Cannot fork' >&2; exit 2; fi");
    project.assert_links(&["main.o", "answer.o", flag, "-Wl,--save-temps"], "3");
}

/// An allocation that fails aborts the process. Here the tool does that, since no test can choose which one fails.
#[test]
fn after_running_out_of_memory_the_link_starts_again_with_one_thread() {
    let project = with_kernels(Target::SM_80, 2);
    let abort = "kill -ABRT $PPID; exit 1";
    let flag = ptxas_after(&project, &format!("if mkdir once 2>/dev/null; then {abort}; fi"));
    let note = contains("(ulimit -v); starting again with one thread");
    link_under(&project, "--as=4000000000", &[flag, "-Wl,--save-temps"]).assert().success().stderr(note);
    project.assert_prints("3");

    let mut link = link_under(&project, "--as=4000000000", &[ptxas_after(&project, abort)]);
    project.assert_fails(&mut link, &["error: ", "The cause may be the limit of 3.7 GiB of memory (ulimit -v)"]);
}

#[test]
fn the_limits_that_end_a_process_are_named_and_leave_nothing() {
    let project = Project::with_answer(Target::SM_80);
    for (signal, name) in [("XCPU", "ulimit -t"), ("XFSZ", "ulimit -f")] {
        project.write("app", "stale");
        let flag = ptxas_after(&project, &format!("kill -{signal} $PPID; exec sleep 60"));
        link_under(&project, "--core=0", &[flag])
            .assert()
            .failure()
            .stderr(contains("has reached").and(contains(name)));
        project.assert_no_temporaries();
        assert!(!project.join("app").exists());
    }
}

#[test]
fn an_interrupt_before_the_device_link_leaves_no_older_output() {
    let project = Project::with_answer(Target::CPU_22);
    // The search for a missing library asks GNU ld for its folders. This one answers when its caller has ended.
    project.write_script("slow-ld", "echo > asked; while kill -0 $PPID 2>/dev/null; do sleep 0.05; done");
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        for flags in [&[][..], &["--reproduce=bug.tar"]] {
            project.write("app", "stale");
            let before = project.files();
            // Whoever runs the tests may ignore one of these signals.
            let mut link = std::process::Command::new("env");
            link.args(["--default-signal", env!("CARGO_BIN_EXE_offlink"), "link", "--linker-path=./slow-ld"]);
            link.args(["-o", "app", "answer.o", "-lnowhere"]).args(flags).current_dir(project.path());
            let mut link = link.spawn().unwrap();
            while fs::remove_file(project.join("asked")).is_err() {
                assert!(link.try_wait().unwrap().is_none());
                std::thread::sleep(Duration::from_millis(10));
            }
            kill_process(Pid::from_child(&link), signal).unwrap();
            assert_eq!(link.wait().unwrap().signal(), Some(signal.as_raw()));
            assert_eq!(project.files(), &before - &["app".into()].into());
        }
    }
}
