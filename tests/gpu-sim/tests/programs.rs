//! Whole programs under `scripts/gpu-sim` and the real libomptarget.
//! The stock wrapper links them, so that a failure here is the simulator's.

mod common;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use common::assert_mentions;
use tempfile::TempDir;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new(in_crate(script));
        command.current_dir(&self.0).timeout(Duration::from_secs(300));
        command
    }

    fn build(&self) -> Command {
        self.command("tests/programs/build")
    }

    fn simulate(&self) -> Command {
        // Cargo builds this profile's library next to the test.
        let library = env::current_exe().unwrap().with_file_name("libgpu_sim.so");
        let mut command = self.command("../../scripts/gpu-sim");
        command.env("GPU_SIM_LIB", library).arg("program");
        command
    }
}

#[track_caller]
fn assert_stopped(run: Assert, expected: &[&str]) {
    assert_mentions(&String::from_utf8_lossy(&run.code(70).get_output().stderr), expected);
}

#[test]
fn the_vendors_math_agrees_with_libm() {
    for gpu in ["sm_80", "gfx90a", "gfx1100"] {
        let project = Project::new();
        project.build().env("GPU", gpu).arg(in_crate("tests/programs/math.c")).arg("-lm").assert().success();
        project.simulate().assert().append_context("GPU", gpu).success().stdout("1344 of 1344 agree\n");
    }
}

#[test]
fn amds_operations_agree_with_the_host() {
    for gpu in ["gfx90a", "gfx942", "gfx1100"] {
        let (project, source) = (Project::new(), in_crate("tests/programs/operations.cpp"));
        project.build().env("GPU", gpu).arg(source).args(["-fwrapv", "-ffp-contract=off"]).assert().success();
        project.simulate().assert().append_context("GPU", gpu).success().stdout("48 of 48 agree\n");
    }
}

#[test]
fn output_status_counts_and_faults_reach_the_user() {
    let project = Project::new();
    project.build().arg(in_crate("tests/programs/lifetime.cpp")).args(["-g", "-lstdc++"]).assert().success();

    let printed = "before\n4|ab  |xy|+002.2|-1|0x10000000000|  c|%\nafter\n";
    project
        .simulate()
        .env("GPU_SIM_STATS", "stats.json")
        .assert()
        .code(3)
        .stdout(format!("{printed}destroyed\ndestroyed\n"));
    let stats: serde_json::Value =
        serde_json::from_slice(&fs::read(project.0.path().join("stats.json")).unwrap()).unwrap();
    assert_eq!(stats["nvptx$device$init"]["launches"], 1);
    assert!(stats.as_object().unwrap().values().all(|kernel| kernel["instructions"].as_u64() > Some(0)));

    let fault = ["gpu-sim: kernel __omp_offloading_", "_main_l", "sm_80.s:", "host pointer"];
    assert_stopped(project.simulate().arg("fault").assert().stdout(printed), &fault);
    assert_stopped(project.simulate().env("GPU_SIM_SEED", "often").assert(), &["GPU_SIM_SEED"]);

    let elsewhere = Project::new();
    fs::copy(project.0.path().join("program"), elsewhere.0.path().join("program")).unwrap();
    assert_stopped(elsewhere.simulate().assert(), &["no .img file", "--save-temps"]);
    elsewhere.simulate().env("GPU_SIM_DIR", project.0.path()).assert().code(3);
}

#[test]
fn a_generated_program_passes_until_its_device_code_is_wrong() {
    for gpu in ["sm_80", "gfx90a", "gfx1100"] {
        let project = Project::new();
        project.command("../../scripts/many-kernels").args([".", "--files=1", "--kernels=6"]).assert().success();
        let sources = ["main.c", "file0.c", "helpers.c"];
        project.build().env("GPU", gpu).args(sources).assert().success();
        for seed in ["0", "1"] {
            project.simulate().env("GPU_SIM_SEED", seed).assert().success().stdout("0 wrong, ran on a device\n");
        }

        let helpers = project.0.path().join("helpers.c");
        let fault = "\n#if __NVPTX__ || __AMDGCN__\n#define return return 1 +\n#endif\n";
        fs::write(&helpers, fs::read_to_string(&helpers).unwrap().replacen('\n', fault, 1)).unwrap();
        project.build().env("GPU", gpu).args(sources).assert().success();
        let failed = project.simulate().assert().failure();
        assert_mentions(&String::from_utf8_lossy(&failed.get_output().stdout), &["wrong result"]);
    }
}
