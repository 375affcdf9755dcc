//! `--cluster`, through scripts that stand in for `srun`. Every link must give the bytes of a local one.

use crate::common::gpu::{DEFAULT_DRIVER, Linker};
use crate::common::project::{Project, stderr_of};
use crate::common::{Target, is_wide, repository};
use crate::gated::{Build, Resume};
use crate::program::{PARTS, wait_until};
use assert_cmd::Command;

/// A cluster command that starts a worker with one core at once. The worker keeps the script's process id.
const AT_ONCE: &str = r#"SLURM_CPUS_PER_TASK=1 exec "$@""#;
/// A cluster command whose job never starts. Like a script that runs `srun` without `exec`, it has a child of its own.
const NEVER: &str = "sleep 100 & echo $! >> jobs; wait";

#[test]
fn workers_compile_parts_and_a_short_or_cached_link_starts_none() {
    let build = Build::new();
    // As `srun --ntasks=2 --label`: each task gets a copy of the input.
    let two_tasks = r#"mkfifo copy; export SLURM_CPUS_PER_TASK=1; echo "srun: job 7 queued and waiting for resources"
        "$@" < copy | sed -u 's/^/1: /' &
        tee copy | "$@" | sed -u 's/^/0: /'; wait"#;
    let link = build.start_through(two_tasks, "");
    build.settles_at(PARTS);
    build.finish(link).has_from_cluster("2 parts in 1 job").is_quiet();
    build.0.assert_no_temporaries();

    let relink = build.start("app", &build.cluster_link("app", "./launch", ""));
    relink.succeeds().reuses(PARTS).has_from_cluster("0 parts in 0 jobs");

    let short = build.start_through(AT_ONCE, "--cluster-after=10");
    build.settles_at(1);
    build.finish(short).has_from_cluster("0 parts in 0 jobs");
    assert!(build.jobs().is_empty());
}

#[test]
fn a_job_that_is_killed_halfway_is_replaced_and_a_part_that_is_lost_twice_stays_here() {
    let build = Build::new();
    let link = build.start_through(AT_ONCE, "");
    build.settles_at(2);
    build.0.write(&format!("once.{}", build.jobs()[0]), "");
    for job in 0..2 {
        build.settles_at(3 + job);
        build.signal("-KILL", &build.jobs()[job]);
    }
    wait_until(|| build.log().contains("warning"));
    build.settles_at(4);
    build.finish(link).has_from_cluster("1 part in 2 jobs").warns_once("./launch ended early (signal: 9");
}

#[test]
fn the_part_of_a_worker_that_falls_silent_is_compiled_here() {
    let build = Build::new();
    let link = build.start_through(AT_ONCE, "");
    build.settles_at(2);
    let worker = &build.jobs()[0];
    let _resume = Resume(&build, worker);
    build.signal("-STOP", worker);
    build.finish(link).has_from_cluster("0 parts in 1 job").is_quiet();
}

#[test]
#[ignore = "too long for every change"]
fn the_part_of_a_worker_that_is_stuck_is_compiled_here() {
    let build = Build::new();
    let link = build.start_through(AT_ONCE, "");
    build.settles_at(2);
    let here = build.started().into_iter().find(|process| !build.jobs().contains(process)).unwrap();
    build.0.write(&format!("go.{here}"), "");
    link.succeeds().has_from_cluster("0 parts in 1 job").is_quiet();
    build.assert_nothing_is_left();
}

#[test]
fn a_job_that_never_starts_holds_nothing_up_and_links_share_the_limit_on_jobs() {
    let build = Build::new();
    let first = build.start_through(NEVER, "");
    let second = build.start("other", &build.cluster_link("other", "./launch", ""));
    build.settles_at(2);
    wait_until(|| build.jobs().len() >= 2);
    build.settles_at(2);
    assert_eq!(build.jobs().len(), 2, "one script and its child");
    build.0.write("go", "");
    second.succeeds().is_quiet();
    build.finish(first).is_quiet();
}

#[test]
fn an_interrupt_ends_the_jobs() {
    let build = Build::new();
    for (script, compiles, processes) in [(NEVER, 1, 2), (AT_ONCE, 2, 1)] {
        let mut link = build.start_through(script, "");
        wait_until(|| build.jobs().len() == processes && build.started().len() == compiles);
        let here = build.started().into_iter().find(|process| !build.jobs().contains(process)).unwrap();
        // offlink handles SIGTERM as it does SIGINT, which the test's parent may have set to be ignored.
        build.signal("-TERM", &here);
        assert!(!link.ends().success());
        build.assert_nothing_is_left();
        build.0.assert_no_temporaries();
    }
}

#[test]
fn other_tools_are_refused_even_without_a_cache_and_a_failing_command_is_tried_once() {
    let build = Build::new();
    let other_llvm = r#"OFFLINK_LIBLLVM=libLLVM.so.22.1 exec "$@""#;
    let cases = [
        (other_llvm, "", "libLLVM changed"),
        (r#"PTXAS_EDITION=other exec "$@""#, "", "ptxas changed"),
        (r#"exec "$1" "$2" "$3" "$4" 0123"#, "", "its offlink is not the link's"),
        (r#"echo >> options; exec "$@""#, "--ptxas-arg=--options-file=options", "the options changed"),
        ("echo 'srun: error: invalid partition' >&2; exit 1", "", "srun: error: invalid partition"),
        ("", "--cluster-folder=main.c/below", "give --cluster-folder another folder"),
    ];
    for (script, flags, reason) in cases {
        build.0.write("options", "--disable-warnings\n");
        build.write_cluster_command(script);
        let mut link = build.start("app", build.cluster_link("app", "./launch", flags).env("OFFLINK_CACHE", "off"));
        wait_until(|| build.log().contains("warning"));
        build.settles_at(1);
        build.0.write("go", "");
        assert!(link.ends().success() && build.log().contains(reason), "expected {reason:?} in:\n{}", build.log());
        assert_eq!(build.jobs().len(), usize::from(!script.is_empty()));
        build.assert_nothing_is_left();
    }
    build.reset();
    let link = build.start("app", &build.cluster_link("app", "no-such-command -c 4", ""));
    wait_until(|| build.log().contains("warning"));
    build.finish(link).warns_once("cannot run no-such-command");
}

/// Links here, and then with a worker of two cores.
fn assert_same_through_a_worker(project: &Project, link: impl Fn() -> Command, flags: &str) {
    let linked = |more: &str| {
        let mut link = link();
        link.env("OFFLINK_CACHE", "off").env("OFFLINK_FLAGS", format!("--threads=1 --explain {flags} {more}"));
        let messages = stderr_of(link.assert().success());
        (project.read("app"), messages)
    };
    let (local, files) = (linked("").0, project.files());
    let (remote, messages) = linked("--cluster='env SLURM_CPUS_PER_TASK=2' --cluster-after=0 --cluster-jobs=1");
    assert!(messages.contains("the cluster compiled") && !messages.contains("compiled 0 parts"), "{messages}");
    assert!(remote == local && !messages.contains("offlink: warning"), "{flags}: {messages}");
    assert_eq!(project.files(), files);
}

#[test]
fn hips_default_driver_has_callees_compiled_on_a_worker() {
    let project = Project::new(Target::GFX90A_22);
    project.tool(repository("scripts/collectives")).args([".", "--functions=12", "--files=1", "--steps=4"]).unwrap();
    let files = |ending| Vec::from_iter(project.files().into_iter().filter(|name| name.ends_with(ending)));
    let flags = [DEFAULT_DRIVER, "-fgpu-rdc", "--offload-arch=gfx90a", "-xhip", "-nogpuinc", "-c"];
    project.driver(Linker::Stock).args(flags).args(files(".hip")).assert().success();
    let link = || {
        let mut link = project.link_by_default_driver(Linker::Offlink, "gfx90a", &[]);
        link.args(files(".o"));
        link
    };
    for generator in &["library", "tools"][..1 + usize::from(is_wide())] {
        let flags = format!("--partition=function --code-generator={generator} --offload-opt=-unroll-threshold=40");
        assert_same_through_a_worker(&project, link, &flags);
    }
}

#[test]
#[ignore = "too long for every change"]
fn one_worker_serves_targets_with_different_llvm_options() {
    let project = Project::new(Target::GFX90A);
    project.tool(repository("scripts/many-kernels")).args([".", "--files=1"]).assert().success();
    let sources = project.files().into_iter().filter(|name| name.ends_with(".c"));
    let objects = Vec::from_iter(sources.map(|source| {
        let flags = [Target::SM_80.device_flags(), vec!["-gline-tables-only".into()]].concat();
        project.target.compile(project.path(), source, &Vec::from_iter(flags.iter().map(String::as_str)))
    }));
    let link = || {
        let mut link = project.link(&[]);
        link.args(Target::SM_80.device_flags()).args(&objects);
        link
    };
    let flags =
        "--allow-cuda-13 --partition=kernel --device-debug --target-option=gfx90a=--offload-opt=-unroll-count=2";
    assert_same_through_a_worker(&project, link, flags);
}
