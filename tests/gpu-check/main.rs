//! The folder that `scripts/gpu-check` builds for a real GPU runs on the simulator too.

#[path = "../common/mod.rs"]
mod common;

use std::fs;

use common::{repository, scratch, simulator_library, stdout_of, tool};

/// The cells of the row that starts with `name`.
fn row<'report>(report: &'report str, name: &str) -> Vec<&'report str> {
    let line = report.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_else(|| panic!("{name}: {report}"));
    line.split_whitespace().collect()
}

#[test]
fn moved_folder_reports_passes_failures_and_times() {
    let work = scratch();
    let mut build = tool(repository("scripts/gpu-check"), work.path());
    build.args(["built", "--offlink", env!("CARGO_BIN_EXE_offlink")]);
    build.args(["--only", "aliases", "ready_made"]).assert().success();
    let folder = work.path().join("moved");
    fs::rename(work.path().join("built"), &folder).unwrap();

    let mut run = tool(folder.join("run"), work.path());
    run.arg(repository("scripts/gpu-sim")).env("GPU_SIM_LIB", simulator_library()).env("GPU_CHECK_ELEMENTS", "512");
    let report = stdout_of(&mut run);
    for program in ["aliases", "ready_made", "timed"] {
        let bundled = if program == "ready_made" { "-" } else { "pass" };
        assert_eq!(row(&report, program), ["pass", "pass", "pass", bundled, bundled], "{report}");
    }
    for kernel in ["stream", "reduce", "row_sums", "lookups"] {
        assert_eq!(row(&report, kernel).iter().filter(|time| time.parse::<f64>().is_ok()).count(), 5, "{report}");
    }

    fs::write(folder.join("programs/aliases/expected"), "something else\n").unwrap();
    let failed = run.assert().code(1);
    assert_eq!(row(&String::from_utf8_lossy(&failed.get_output().stdout), "aliases"), ["FAIL"; 5]);
}
