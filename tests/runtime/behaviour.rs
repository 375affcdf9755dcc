//! The self-checking programs of `programs/`, which cover the runtime's entries.

use crate::common::project::{Project, kernel, stderr_of};
use crate::common::{Device, Language, Target, is_wide, repository, stdout_of};
use crate::release_23;
use predicates::str::contains;
use std::env;

/// `flags` start with the level, and go to the link.
fn built(target: Target, name: &str, flags: &[&str], variables: &[(&str, &str)]) -> Project {
    let (project, source) = (Project::new(target), repository("tests/runtime/programs").join(name));
    let adapter = (target.llvm == 23).then(release_23::compile_flag);
    let object =
        target.compile(project.path(), &source, &Vec::from_iter([flags[0]].into_iter().chain(adapter.as_deref())));
    let mut link = target.link(project.path(), Language::of(&source).unwrap());
    link.arg(object).args(flags).args(["-lm", "-Wl,--save-temps", "-o", "app"]).envs(variables.iter().copied());
    link.args(adapter.is_some().then_some(release_23::LINK_FLAG));
    let said = stderr_of(link.assert().success());
    // sequential.c never releases a lock, and so gets the warning.
    assert!(!said.contains("hang") || name == "sequential.c", "{said}");
    adapter.inspect(|_| release_23::adapt(&project));
    project
}

fn assert_passes(project: &Project, seeds: &[&str], arguments: &[&str]) {
    for seed in seeds {
        let mut run = project.target.run(project.path(), "app");
        let finished = run.args(arguments).env("GPU_SIM_SEED", seed).assert();
        finished.append_context("target", project.target.to_string()).success().stdout("passed\n");
    }
}

/// A wide run tries every release at both levels, and on AMD also in parts and whole.
/// `OFFLINK_TEST_RELEASE` narrows it to one release.
fn ways(quick_level: &'static str) -> Vec<(Target, Vec<&'static str>)> {
    const SPLITS: [&str; 2] = ["-Wl,--partition=kernel", "-Wl,--partition=none"];
    if !is_wide() {
        return vec![
            (Target::SM_80_22, vec!["-O3"]),
            (Target::SM_80_BUNDLED, vec![quick_level]),
            (Target::GFX90A_22, vec!["-O3"]),
            (Target::GFX1100_22, vec![quick_level]),
        ];
    }
    let releases =
        |device| [19, 20, 21, 23, 22].map(|llvm| Target { asks_for_bundled: true, ..Target::new(llvm, device) });
    let mut ways = Vec::new();
    for level in ["-O0", "-O3"] {
        let plain = [&releases(Device::Nvidia)[..], &releases(Device::Amd)[..4], &[Target::GFX942_22]].concat();
        ways.extend(plain.into_iter().map(|target| (target, vec![level])));
        ways.extend(
            [Target::GFX90A_22, Target::GFX1100_22]
                .into_iter()
                .flat_map(|it| SPLITS.map(|split| (it, vec![level, split]))),
        );
    }
    if let Ok(only) = env::var("OFFLINK_TEST_RELEASE") {
        ways.retain(|(target, _)| target.llvm.to_string() == only);
    }
    ways
}

fn check(name: &str, quick_level: &'static str) {
    for (target, flags) in ways(quick_level) {
        assert_passes(&built(target, name, &flags, &[]), if is_wide() { &["0", "1", "2"] } else { &["1"] }, &[]);
    }
}

#[test]
fn regions() {
    check("regions.c", "-O0");
}

#[test]
fn nesting() {
    check("nesting.c", "-O3");
}

#[test]
fn loops() {
    check("loops.c", "-O3");
}

#[test]
fn exclusion() {
    check("exclusion.c", "-O0");
}

#[test]
fn waiting() {
    check("waiting.cpp", "-O0");
}

#[test]
fn printing() {
    for (target, flags) in [ways("-O3"), vec![(Target::GFX90A_BUNDLED, vec!["-O2", "-Wl,--partition=kernel"])]].concat()
    {
        let project = built(target, "printing.c", &flags, &[]);
        let [on_device, on_host] = [&[][..], &["on the host"]].map(|arguments| {
            let printed = stdout_of(target.run(project.path(), "app").args(arguments).env("GPU_SIM_SEED", "1"));
            let mut lines: Vec<_> = printed.lines().map(String::from).collect();
            lines.sort();
            lines
        });
        assert_eq!((on_device.len(), on_device), (219, on_host), "{target}");
    }
}

#[test]
fn nest_locks() {
    check("nest_locks.c", "-O0");
}

#[test]
fn structors() {
    check("structors.cpp", "-O0");
}

/// A cubin brings its own kernels to run constructors and destructors.
#[test]
fn structors_in_a_cubin() {
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22] {
        let (project, source) = (Project::new(target), repository("tests/runtime/programs/structors.cpp"));
        let object = target.compile_ready_made(project.path(), source, &["-w"]);
        let mut link = target.link(project.path(), Language::Cxx);
        link.arg(object).args(["-Wl,--save-temps", "-o", "app"]).assert().success();
        assert_passes(&project, &["0"], &[]);
    }
}

#[test]
fn reductions() {
    check("reductions.c", "-O3");
}

#[test]
fn plain_regions() {
    check("plain_regions.c", "-O3");
}

/// One of its kernels has 1,023 threads, which leaves each 64 registers.
#[test]
fn a_cubin_pays_few_registers_for_calling_the_runtime() {
    let project = Project::new(Target::SM_80_22);
    let object = project.target.compile_ready_made(
        project.path(),
        repository("tests/runtime/programs/plain_regions.c"),
        &["-w"],
    );
    project.link(&["-Wl,--save-temps,--max-kernel-registers=64"]).arg(object).assert().success();
    assert_passes(&project, &["1"], &[]);
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn with_23_each_team_has_its_group_memory() {
    let source = "#include <omp.h>\nint main(void) {\nint sum = 0;\n\
        #pragma omp target teams num_teams(5) dyn_groupprivate(64) reduction(+ : sum)\n{\n\
        volatile int *own = omp_get_dyn_gprivate_ptr(60, omp_access_cgroup);\n*own = omp_get_team_num();\n\
        sum += omp_get_dyn_gprivate_size(omp_access_cgroup);\n\
        sum += omp_get_dyn_gprivate_memspace(omp_access_cgroup) == omp_default_mem_space ? *own : 0;\n}\n\
        return __builtin_printf(\"%d\\n\", sum) < 0;\n}";
    for target in [Device::Nvidia, Device::Amd].map(|device| Target::new(23, device)) {
        let project = Project::new(target);
        project.compile_for(
            target,
            "main.c",
            source,
            &["-fopenmp-version=61", "-fopenmp-offload-mandatory", "-w", &release_23::compile_flag()],
        );
        project.link(&["main.o", "-Wl,--save-temps", release_23::LINK_FLAG]).assert().success();
        release_23::adapt(&project);
        project.assert_prints("330");
    }
}

#[test]
fn tasks() {
    check("tasks.cpp", "-O3");
}

#[test]
fn memory() {
    check("memory.c", "-O0");
}

/// With offlink's own heap, which on NVIDIA takes the variable.
#[test]
fn sequential_code() {
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22, Target::GFX90A_22, Target::GFX1100_22] {
        assert_passes(&built(target, "sequential.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]), &["0", "1"], &[]);
    }
}

#[test]
fn library() {
    check("library.cpp", "-O3");
}

#[test]
fn the_heap_frees_and_runs_out() {
    let on_nvidia = built(Target::SM_80_22, "memory.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]);
    assert_passes(&on_nvidia, &["0", "1"], &["runs out"]);
    let project = built(Target::GFX90A_22, "memory.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]);
    assert_passes(&project, &["0", "1"], &["runs out"]);
    let mut link = project.link(&["memory.o"]);
    project.assert_fails(link.env("OFFLINK_DEVICE_HEAP", "lots"), &["OFFLINK_DEVICE_HEAP is lots", "64MiB"]);
}

#[test]
fn fortran() {
    check_fortran(
        "fortran.f90",
        &[
            (Target::SM_80_22, "-O0"),
            (Target::SM_80_22, "-O3"),
            (Target::GFX90A_22, "-O3"),
            (Target::GFX1100_22, "-O0"),
        ],
    );
}

/// For NVIDIA, flang 22 writes a name that ptxas refuses.
#[test]
fn fortran_critical() {
    check_fortran(
        "critical.f90",
        &[(Target::GFX90A_22, "-O0"), (Target::GFX90A_22, "-O3"), (Target::GFX1100_22, "-O3")],
    );
}

fn check_fortran(name: &str, ways: &[(Target, &str)]) {
    let source = repository("tests/runtime/programs").join(name);
    for &(target, level) in ways {
        let project = Project::new(target);
        project.flang().arg(&source).args([level, "-Wl,--save-temps", "-o", "app"]).assert().success();
        assert_passes(&project, &["1"], &[]);
    }
}

#[test]
fn the_generated_program_links_and_runs_with_clang_22() {
    for (target, level) in [Target::SM_80_22, Target::GFX90A_22].into_iter().flat_map(|it| [(it, "-O0"), (it, "-O3")]) {
        let project = Project::new(target);
        project.tool(repository("scripts/many-kernels")).args([".", "--files=1", "--kernels=6"]).assert().success();
        project.link(&[level, "-Wl,--save-temps", "main.c", "file0.c", "helpers.c"]).assert().success().stderr("");
        project.assert_prints("0 wrong, ran on a device");
    }
}

#[test]
fn a_failed_assertion_says_where() {
    for target in [Target::SM_80_22, Target::GFX90A_22, Target::GFX90A] {
        let project = Project::with_main(target);
        project.compile(
            "answer.c",
            &("#include <assert.h>\n".to_owned() + &kernel("answer", "(assert(omp_get_team_num()), 1)")),
        );
        project.link(&["main.o", "answer.o", "-Wl,--save-temps"]).assert().success();
        project.target.run(project.path(), "app").assert().failure().stderr(contains("answer.c:6"));
    }
}
