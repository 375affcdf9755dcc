//! The projects in `examples/`, built under `offlink run` with only their variables set.

use crate::common::{Target, cuda, is_wide, repository, rocm_device_libs, stdout_of};
use crate::project::Project;
use predicates::str::contains;
use std::env;

fn example(name: &str, target: Target) -> Project {
    let project = Project::new(target);
    project.tool("cp").arg("-r").arg(repository("examples").join(name).join(".")).arg(".").assert().success();
    project
}

fn run(project: &Project, command: &[&str], summary: &str) {
    let path = format!("{}:{}", cuda().join("bin").display(), env::var("PATH").unwrap());
    project.offlink(&["run"]).args(command).env("PATH", path).assert().success().stderr(contains(summary));
}

fn assert_prints(project: &Project, program: &str, line: &str) {
    project.target.run(project.path(), program).assert().success().stdout(format!("{line}\n"));
}

#[test]
fn make() {
    let project = example("heat", Target::CPU_22);
    run(&project, &["make", "-j2", "CC=clang-22"], "1 link, ");
    assert_prints(&project, "heat", "peak 280, total 1024, ran on a device");
}

#[test]
fn cmake_with_a_static_library() {
    let project = example("statistics", Target::SM_80_22);
    let variables = ["-DCMAKE_CXX_COMPILER=clang++-22", "-DOFFLOAD=--offload-arch=sm_80 -Wno-unknown-cuda-version"];
    let saving = "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld";
    run(&project, &[&["cmake", "-GNinja", saving, "."][..], &variables].concat(), "");
    run(&project, &["env", "OFFLINK_FLAGS=--save-temps", "ninja"], "1 link, 2 kernels compiled");
    assert_prints(&project, "summarize", "mean 0.5000, variance 0.0833, quarters 256 256 256 256");
}

#[test]
fn fortran() {
    for target in [Target::SM_80_22, Target::GFX90A_22] {
        let project = example("fortran", target);
        let gpu = format!("OFFLOAD=--offload-arch={}", target.arch());
        run(&project, &["make", "FC=flang-22", &gpu, "LDFLAGS=-Wl,--save-temps"], "1 link, 1 kernel compiled");
        assert_prints(&project, "area", "area 1.0000");
    }
}

#[test]
fn cmake_in_hip_with_a_static_library_for_two_gpus() {
    for llvm in if is_wide() { &[19, 22][..] } else { &[22] } {
        let project = example("diffusion", Target::GFX90A_22);
        let compiler = format!("-DCMAKE_HIP_COMPILER=clang++-{llvm}");
        run(&project, &["cmake", "-GNinja", "--toolchain", "debian.cmake", &compiler, "."], "");
        run(&project, &["ninja"], "2 links, 4 kernels compiled");
        assert_prints(&project, "diffuse", "peak 1120, total 4096 after 4 steps");
    }
}

#[test]
fn cuda_with_nvidias_headers() {
    let (project, toolkit) = (example("cuda", Target::SM_80_22), cuda().display().to_string());
    let runtime = format!("CUDART={toolkit}/lib/libcudart.so.13 -Wl,-rpath,{toolkit}/lib");
    let variables = ["CXX=clang++-22", &format!("CUDA={toolkit}"), &runtime, "LDFLAGS=-Wl,--save-temps"];
    run(&project, &[&["make"][..], &variables].concat(), "1 link, 1 kernel compiled");
    assert_prints(&project, "collatz", "27 takes 111 steps");
}

#[test]
fn hip_with_amds_headers_and_runtime() {
    let project = example("hip", Target::GFX90A_22);
    // Debian's ROCm is older than its clang.
    let older = "-mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=64";
    let rocm = format!("ROCM=--rocm-device-lib-path={} {older}", rocm_device_libs().display());
    run(&project, &["make", "CXX=clang++-22", &rocm], "1 link, ");
    let report = stdout_of(&mut project.offlink(&["inspect", "digits"]));
    assert!(report.contains("HIP code object for gfx90a") && report.contains("sum_digits"), "{report}");
    assert_prints(&project, "digits", "22 3 10");
}
