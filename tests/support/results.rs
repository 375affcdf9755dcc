//! The programs of `programs/`, which compute the same on the device and with the host's libraries.

use crate::building::GPUS;
use crate::common::project::Project;
use crate::common::{Target, is_wide, repository, stdout_of};

fn output(target: Target, name: &str, flags: &[&str]) -> String {
    let project = Project::new(target);
    project.build(repository("tests/support/programs").join(name), flags).assert().success();
    stdout_of(target.run(project.path(), "app").env("GPU_SIM_SEED", "1"))
}

/// A wide run adds LLVM 19's own runtime, and waves of 32 lanes.
fn check(name: &str, flags: [&[&str]; 2], expected: &str) {
    let others = [Target::SM_80, Target::GFX90A, Target::GFX1100_22].into_iter().filter(|_| is_wide());
    // LLVM 19 cannot compile an ordered atomic load for NVIDIA.
    let others = others.filter(|&target| target != Target::SM_80 || name != "cxx.cpp");
    for (target, flags) in GPUS.into_iter().chain(others).zip(flags.iter().cycle()) {
        assert_eq!(output(target, name, flags), expected, "{target}");
    }
}

#[test]
fn c_library() {
    check(
        "c_library.c",
        [&["-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2"], &["-D_GNU_SOURCE"]],
        "bcdef1 2.5 end\nbcdef1 2.5 end\npassed\n",
    );
}

#[test]
fn math() {
    check("math.c", [&["-fno-math-errno", "-ffp-contract=off"]; 2], "passed\n");
}

#[test]
fn cxx() {
    check("cxx.cpp", [&["-std=c++17", "-D_GLIBCXX_ASSERTIONS", "-latomic", "-Wno-atomic-alignment"]; 2], "passed\n");
}

/// flang calls its runtime for far more at `-O0`.
#[test]
fn fortran() {
    let others = [(Target::SM_80_22, "-O2"), (Target::GFX90A_22, "-O2"), (Target::GFX1100_22, "-O0")];
    let ways = [(Target::SM_80_22, "-O0"), (Target::GFX90A_22, "-O0")];
    for (target, level) in ways.into_iter().chain(others.into_iter().filter(|_| is_wide())) {
        let printed = output(target, "fortran.f90", &[level]);
        let (on_host, on_device) = printed.split_once(" on the device\n").unwrap();
        assert!(on_host.lines().count() > 50, "{on_host}");
        assert_eq!(Vec::from_iter(on_device.lines()), Vec::from_iter(on_host.lines()), "{target} {level}");
    }
}
