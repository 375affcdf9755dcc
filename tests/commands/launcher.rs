//! Compilers under `offlink run`, with the flags that people really use.

use crate::common::project::{Project, kernel, stderr_of};
use crate::common::{Target, cuda, stdout_of};
use assert_cmd::Command;
use predicates::prelude::*;
use predicates::str::contains;
use std::env;

const SAXPY_C: &str = "#include <stdio.h>\nint main(void) {\n  static float x[999], y[999];\n  x[7] = 3, y[7] = 1;\n\
    #pragma omp target teams distribute parallel for map(to: x) map(tofrom: y)\n  \
    for (int i = 0; i < 999; i++) y[i] += 2 * x[i];\n  printf(\"%.1f\\n\", y[7]);\n}\n";
const SAXPY_FORTRAN: &str = "real :: x(999) = 3, y(999) = 1\n\
    !$omp target teams distribute parallel do map(to: x) map(tofrom: y)\ndo i = 1, 999\n  y(i) = y(i) + 2 * x(i)\nend do\n\
    !$omp target map(tofrom: y)\ny(7) = y(7) * exp(y(8) - 7)\n!$omp end target\nprint '(f3.1)', y(7)\nend\n";
const BITCODE: &str = "1 compile left NVIDIA code as bitcode";

/// Runs a line of the shell under `offlink run`, with CUDA on `PATH`.
fn run(project: &Project, line: &str) -> Command {
    let mut run = project.offlink(&["run", "sh", "-c", line]);
    run.env("PATH", format!("{}:{}", cuda().join("bin").display(), env::var("PATH").unwrap()));
    project.with_own_cache(run)
}

#[test]
fn a_saxpy_with_plain_flags_takes_few_registers_and_is_cached() {
    for (compiler, source, text) in [("clang-22 -w", "it's a.c", SAXPY_C), ("flang-22", "it's a.f90", SAXPY_FORTRAN)] {
        let project = Project::new(Target::SM_80_22);
        project.write(source, text);
        let line = format!("{compiler} -O3 -fopenmp --offload-arch=sm_80 \"{source}\" -o app");
        run(&project, &format!("{line} -Wl,--save-temps")).assert().success().stderr(contains(BITCODE));
        project.assert_prints("7.0");
        let kernel = &project.inspect("app")[0]["kernels"][0];
        assert!(kernel["registers"].as_u64().unwrap() <= 40, "{kernel}");
        run(&project, &line).assert().success().stderr(contains(" 0 kernels compiled"));
    }
}

#[test]
fn other_compiles_and_the_users_own_choices_are_left_alone() {
    let project = Project::new(Target::SM_80_22);
    project.write("a.c", kernel("answer", "42"));
    project.write("b.cu", "");
    let nvidia = "clang-22 -w -fopenmp --offload-arch=sm_80 -c";
    for line in [format!("{nvidia} a.c -fno-offload-lto"), format!("OFFLINK_LAUNCHER=off {nvidia} a.c")] {
        run(&project, &line).assert().success().stderr("");
        assert_eq!(project.inspect("a.o")[0]["kind"], "cubin");
    }
    for line in
        [format!("{nvidia} -nogpuinc b.cu"), "clang-22 -fopenmp -c a.c".into(), format!("{nvidia} a.c -fno-openmp")]
    {
        run(&project, &line).assert().success().stderr("");
    }
    run(&project, "clang-22 --version")
        .env("OFFLINK_LAUNCHER", "never")
        .assert()
        .code(1)
        .stderr(contains("OFFLINK_LAUNCHER: expected on or off"));
}

#[test]
fn a_compiler_that_finds_no_usable_rocm_libraries_goes_without() {
    let project = Project::new(Target::GFX90A_22);
    project.write("a.f90", SAXPY_FORTRAN);
    let mut by_path =
        project.offlink(&["run", "/usr/lib/llvm-22/bin/flang", "-O2", "-fopenmp", "--offload-arch=gfx90a"]);
    by_path.args(["a.f90", "-o", "app"]).assert().success().stderr(contains("1 compile got -nogpulib"));
    project.assert_prints("7.0");
}

#[test]
fn flangs_errors_pass_through_and_leave_nothing() {
    let project = Project::new(Target::SM_80_22);
    project.write("a.f90", "x = (\nend\n");
    for (file, message) in [("a.f90", "a.f90:1:"), ("none.f90", "no such file")] {
        let mut compile = run(&project, &format!("flang-22 -fopenmp --offload-arch=sm_80 -c {file}"));
        compile.assert().code(1).stderr(contains(message).and(contains("offlink: error").not()));
    }
    assert!(!project.join("a.o").exists());
    project.assert_no_temporaries();
}

#[test]
fn cmake_remembers_the_real_compiler_and_builds_without_offlink_too() {
    let project = Project::new(Target::SM_80_22);
    project.write("a.c", kernel("answer", "42"));
    let lists = "cmake_minimum_required(VERSION 3.18)\nproject(a C)\nadd_library(a a.c)\n\
                 target_compile_options(a PRIVATE -w -fopenmp --offload-arch=sm_80 ${MORE})\n";
    project.write("CMakeLists.txt", lists);
    project.write_script("own-launcher", "echo launched >&2; exec \"$@\"");
    let mut build = run(&project, "CC=clang-22 cmake -B b && cmake --build b");
    let said = stderr_of(build.env("CMAKE_C_COMPILER_LAUNCHER", project.join("own-launcher")).assert().success());
    assert!(said.contains(BITCODE) && said.contains("launched"), "{said}");
    assert_eq!(project.inspect("b/liba.a")[0]["kind"], "bitcode");
    assert!(!String::from_utf8(project.read("b/CMakeCache.txt")).unwrap().contains("shims"));
    stdout_of(project.tool("sh").args(["-c", "cmake -B b -DMORE=-fno-openmp && cmake --build b"]));
}

#[test]
fn cmakes_trial_compiles_need_no_rocm_either() {
    let project = Project::new(Target::GFX90A_22);
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(a C)\n");
    let flags = "-fopenmp --offload-arch=gfx90a --rocm-device-lib-path=/absent";
    run(&project, &format!("CC=clang-22 cmake -B b -DCMAKE_C_FLAGS='{flags}'")).assert().success();
    assert!(!String::from_utf8(project.read("b/CMakeCache.txt")).unwrap().contains("shims"));
}

#[test]
fn a_compiler_cache_under_the_compilers_name_is_no_loop() {
    let project = Project::new(Target::CPU_22);
    // As ccache does, it runs the first program of its name that is not itself.
    project.write_script("cache/clang-22", "PATH=$(echo \"$PATH\" | sed 's|[^:]*/cache:||') exec clang-22 \"$@\"");
    let mut run = project.offlink(&["run", "sh", "-c", "clang-22 --version"]);
    run.env("PATH", format!("{}:/usr/bin:/bin", project.join("cache").display()));
    run.timeout(std::time::Duration::from_secs(60)).assert().success().stdout(contains("clang version 22"));
}

#[test]
fn odd_ways_to_call_a_compiler_work_as_without_offlink() {
    let project = Project::new(Target::SM_80_22);
    project.write("a.c", kernel("answer", "X"));
    project.write_script("wrappers/clang-22", "exec \"$REAL\" \"$@\"");
    project.write_script("mpicc", "exec /usr/bin/clang-22 \"$@\"");
    project.write_script("tools/ccache", "command -v \"$1\" | grep -v shims >/dev/null && exec \"$@\"");
    let flags = "-w -fopenmp --offload-arch=sm_80 -c";
    for (line, kind) in [
        (format!("REAL=$(which clang-22) PATH=$PWD/wrappers:$PATH clang-22 -DX=1 {flags} a.c"), "bitcode"),
        (format!("offlink-compile ./mpicc -I/usr/include/flang -DX=1 {flags} a.c"), "bitcode"),
        (format!("clang-22 -DX=1 {flags} -- a.c"), "bitcode"),
        (
            format!(
                "PATH=$PWD/tools:$PATH {} run sh -c 'ccache clang-22 -DX=1 {flags} a.c'",
                env!("CARGO_BIN_EXE_offlink")
            ),
            "bitcode",
        ),
        (format!("echo -DX=1 | clang-22 @/dev/stdin {flags} a.c"), "cubin"),
    ] {
        run(&project, &format!("rm -f a.o; {line}")).timeout(std::time::Duration::from_secs(60)).assert().success();
        assert_eq!(project.inspect("a.o")[0]["kind"], kind, "{line}");
    }
    project.offlink(&["run", "true"]).env_remove("PATH").assert().success();
}

#[test]
fn saved_settings_still_work_after_the_compilers_have_changed() {
    let project = Project::new(Target::CPU_22);
    let path = format!("{}:/usr/bin:/bin", project.join("tools").display());
    let settings =
        || stdout_of(project.offlink(&["env"]).env("PATH", &path).env("XDG_CACHE_HOME", project.join("cache")));
    let saved = settings();
    project.write_script("tools/clang-99", "true");
    assert_ne!(settings(), saved);
    let said = project.run_tool("sh", &["-c", &format!("{saved} command -v clang-22; clang-22 --version")]);
    assert!(said.starts_with(project.join("cache").to_str().unwrap()) && said.contains("clang version 22"), "{said}");
}
