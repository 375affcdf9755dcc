//! The folder that `scripts/gpu-check` builds for a real GPU runs on the simulator too.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use common::{repository, scratch, simulator_library, stdout_of, tool};

/// The cells of the row that starts with `name`.
fn row<'report>(report: &'report str, name: &str) -> Vec<&'report str> {
    let line = report.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_else(|| panic!("{name}: {report}"));
    line.split_whitespace().collect()
}

fn gpu_check(work: &Path) -> Command {
    let mut build = tool(repository("scripts/gpu-check"), work);
    build.args(["built", "--offlink", env!("CARGO_BIN_EXE_offlink")]);
    build
}

fn run_on_simulator(folder: &Path, work: &Path) -> Command {
    let mut run = tool(folder.join("run"), work);
    run.arg(repository("scripts/gpu-sim")).env("GPU_SIM_LIB", simulator_library());
    run.envs([("GPU_CHECK_ELEMENTS", "512"), ("GPU_CHECK_LAUNCHES", "1"), ("GPU_CHECK_ROUNDS", "2")]);
    run
}

#[test]
fn moved_folder_reports_passes_failures_and_times() {
    let work = scratch();
    let mut build = gpu_check(work.path());
    build.args(["--links", "stock", "offlink", "bundled"]);
    build.args(["--only", "contention", "cuda_mixed", "ready_made"]).assert().success();
    let folder = work.path().join("moved");
    fs::rename(work.path().join("built"), &folder).unwrap();

    let mut run = run_on_simulator(&folder, work.path());
    let report = stdout_of(&mut run);
    assert_eq!(row(&report, "contention"), ["-", "-", "pass"], "{report}");
    assert_eq!(row(&report, "cuda_mixed"), ["-", "pass", "-"], "{report}");
    for program in ["ready_made", "timed"] {
        assert_eq!(row(&report, program), ["pass"; 3], "{report}");
    }
    for kernel in ["stream", "reduce", "row_sums", "lookups", "uneven"] {
        assert_eq!(row(&report, kernel).iter().filter(|time| time.parse::<f64>().is_ok()).count(), 3, "{report}");
    }

    fs::write(folder.join("programs/ready_made/offlink/expected"), "something else\n").unwrap();
    fs::remove_file(folder.join("programs/ready_made/bundled/program")).unwrap();
    let failed = run.assert().code(1);
    assert_eq!(row(&String::from_utf8_lossy(&failed.get_output().stdout), "ready_made"), ["pass", "FAIL", "unbuilt"]);
}

#[test]
fn on_amd_a_program_whose_kernels_print_passes() {
    let work = scratch();
    let flags = ["--arch", "gfx90a", "--llvm", "22", "--links", "bundled", "--only", "library_calls"];
    gpu_check(work.path()).args(flags).assert().success();
    let report = stdout_of(&mut run_on_simulator(&work.path().join("built"), work.path()));
    assert_eq!(row(&report, "library_calls"), ["pass"], "{report}");
}
