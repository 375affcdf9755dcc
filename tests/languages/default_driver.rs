//! HIP's default driver, which calls `lld` and no wrapper, and its objects in a wrapper's link.

use crate::common::gpu::{
    DEFAULT_DRIVER, ENTRY_OBJECTS, Linker, RELEASES, SHARING, SHARING_PRINTS, hip_project, source,
};
use crate::common::project::{Project, compiled_parts, stderr_of};
use crate::common::{offlink_folder, shim_dir};
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;
use std::thread;

/// Compiles `NAME.o` for gfx90a.
fn compile(project: &Project, name: &str, text: &str, flags: &[&str]) {
    project.compile_gpu_text(&format!("{name}.hip"), text, "gfx90a", &[&[DEFAULT_DRIVER], flags].concat());
}

/// Each image's target and kernels.
fn contents(project: &Project, file: &str) -> Vec<(Value, Vec<Value>)> {
    let symbols =
        |image: &Value| image["kernels"].as_array().unwrap().iter().map(|own| own["symbol"].clone()).collect();
    project.inspect(file).iter().map(|image| (image["target"].clone(), symbols(image))).collect()
}

#[test]
fn a_program_with_a_library_for_two_gpus_is_split_and_has_the_kernels_that_lld_gives() {
    const ARCHS: &str = "gfx90a:xnack-,gfx1100";
    for llvm in RELEASES {
        let project = hip_project(llvm);
        project.compile_gpu(&SHARING, ARCHS, &[DEFAULT_DRIVER]);
        project.archive("rc", "libother.a", &["sharing_other.o"]);
        assert_eq!(contents(&project, "libother.a").len(), 2);
        // clang 19 does not register the members of a library that -l names.
        let inputs = ["sharing_main.o", "-L.", if llvm == 19 { "libother.a" } else { "-lother" }];
        project.link_by_default_driver(Linker::Stock, ARCHS, &inputs).assert().success();
        let expected = contents(&project, "app");

        let mut ours = project.link_by_default_driver(Linker::Offlink, ARCHS, &inputs);
        let said = stderr_of(ours.env("OFFLINK_FLAGS", "--partition=kernel --wrapper-verbose").assert().success());
        for words in
            ["gfx90a:xnack- part 3 ", "gfx1100 part 3 ", "from sharing_main.o (", "from libother.a(sharing_other"]
        {
            assert!(said.contains(words), "no {words} in {said}");
        }
        assert_eq!(contents(&project, "app"), expected);
        project.assert_prints(SHARING_PRINTS);
    }
}

#[test]
fn programs_that_link_one_library_compile_it_once_even_at_the_same_time() {
    let project = hip_project(22);
    // Lighter kernels would all share one part.
    let template = format!("template <int N> __global__ void fill(volatile int *p) {{ {} }}", "*p = N;".repeat(600));
    let instance = |n| format!("template __global__ void fill<{n}>(volatile int *);\n");
    compile(&project, "library", &format!("{template}\n{}", String::from_iter((0..8).map(instance))), &[]);
    project.archive("rc", "libfill.a", &["library.o"]);
    for (name, own) in [("first", "".into()), ("second", "".into()), ("third", template + &instance(0))] {
        compile(&project, name, &format!("{own}__global__ void {name}(int *p) {{ *p = sizeof \"{name}\"; }}"), &[]);
    }
    let compiled = |name: &str| {
        let mut link = project.link_by_default_driver(
            Linker::Offlink,
            "gfx90a",
            &["-shared", &format!("{name}.o"), "libfill.a", "-o", name],
        );
        let said = stderr_of(link.env("OFFLINK_FLAGS", "--explain").assert().success());
        compiled_parts(&said).iter().map(|line| line.matches("fill<").count()).sum::<usize>()
    };
    let at_once = thread::scope(|scope| {
        ["first", "second"].map(|name| scope.spawn(move || compiled(name))).map(|it| it.join().unwrap())
    });
    assert_eq!(at_once.iter().sum::<usize>(), 8);
    assert!(compiled("third") <= 2, "a template that the program has too moved the library's kernels");
}

#[test]
fn all_else_goes_to_the_real_lld_unchanged() {
    let project = hip_project(22);
    let [stock, ours] = [Linker::Stock, Linker::Offlink].map(|linker| {
        let mut clang = project.driver(linker);
        clang
            .args([DEFAULT_DRIVER, "-xhip", "-nogpuinc", "-cuid=1", "--offload-arch=gfx90a", "-c"])
            .arg(source("limit.cu"));
        clang.env("OFFLINK_FLAGS", "--no-such-flag").assert().success().stderr("");
        project.read("limit.o")
    });
    assert!(ours == stock);

    project.write_script("other/lld", "printf '%s|' \"$@\"; exit 3");
    for line in [&["-flavor", "gnu", "-shared", "a b.o", "--time", "@none"][..], &["--version"], &[]] {
        let mut lld = project.tool(shim_dir().join("lld"));
        lld.env("COMPILER_PATH", format!("{}:{}", shim_dir().display(), project.join("other").display()));
        lld.args(line).assert().code(3).stdout(line.join("|") + "|").stderr("");
    }
}

#[test]
fn llds_options_are_honoured_or_lld_does_the_link() {
    let project = hip_project(22);
    let text = "__device__ int absent();\n__device__ int unused() { return absent(); }\n\
                __global__ void sum(int *p) { for (int i = 1; i < p[0]; i++) p[i] += p[i - 1]; }";
    compile(&project, "sum", text, &["-fvisibility=default"]);
    let link = |flags: &[&str]| {
        project.link_by_default_driver(Linker::Offlink, "gfx90a", &[&["-shared", "sum.o"], flags].concat())
    };
    for (flags, expected) in [
        (&["-O3", "-g", "-gz", "-ffunction-sections", "-mcumode"][..], "lto<O3>"),
        (&["-foffload-lto=thin", "-O1"], "default<O1>"),
        (&["-Xoffload-linker", "--lto-CGO1"], "code generation: O1"),
        (&["-mllvm", "-unroll-count=3"], "LLVM options: -unroll-count=3\n"),
        (&["-Xoffload-linker", "--opt-level=O3"], "code generation: O3"),
    ] {
        link(flags).env("OFFLINK_FLAGS", "--print-pipeline").assert().success().stdout(contains(expected)).stderr("");
    }
    link(&["-Rpass-analysis=kernel-resource-usage"]).assert().success().stderr(contains("VGPRs"));
    link(&["-foptimization-record-file=record.yaml"]).assert().success();
    assert!(project.files().iter().any(|name| name.starts_with("record") && name.contains("gfx90a")));

    link(&["-Xoffload-linker", "--lto-debug-pass-manager"]).assert().success().stderr(
        contains("does not implement the device linker option --lto-debug-pass-manager, so")
            .and(contains("Running pass")),
    );
    link(&["-Xoffload-linker", "-plugin-opt=-fp-contract=off"])
        .assert()
        .success()
        .stderr(contains("lld does this link"));
    project.assert_no_temporaries();
}

#[test]
fn a_failure_names_the_users_files_and_can_be_replayed() {
    let project = hip_project(22);
    compile(&project, "caller", "__device__ int absent();\n__global__ void call(int *p) { *p = absent(); }", &[]);
    let mut failing = project.link_by_default_driver(Linker::Offlink, "gfx90a", &["-shared", "./caller.o"]);
    project.assert_refused(failing.env("OFFLINK_FLAGS", "--reproduce=bug.tar"), &["absent()", "./caller.o"]);
    project.run_tool("tar", &["xf", "bug.tar"]);
    let mut replay = project.tool("bug/replay");
    project.assert_refused(replay.env("PATH", format!("{}:/usr/bin:/bin", offlink_folder().display())), &["absent()"]);
}

#[test]
fn the_wrapper_links_objects_of_both_drivers_into_one_image() {
    for (llvm, old, new) in [(19, SHARING[0], SHARING[1]), (22, SHARING[1], SHARING[0])] {
        let project = hip_project(llvm);
        project.compile_gpu(&[old], "gfx90a", &[DEFAULT_DRIVER]);
        project.compile_gpu(&[new], "gfx90a", &[]);
        project.archive("rc", "libother.a", &["sharing_other.o"]);
        let inputs = ["sharing_main.o", "libother.a", "-lamdhip64"];
        project.link_gpu(Linker::Offlink, &inputs).assert().success().stderr("");
        project.assert_prints(SHARING_PRINTS);
    }
    let project = hip_project(22);
    project.compile_gpu(&["limit.cu"], "gfx90a", &[DEFAULT_DRIVER]);
    project.compile_gpu(&["entries.cu"], "gfx90a", &[]);
    let calls = project.registration(Linker::Offlink, &ENTRY_OBJECTS);
    assert_eq!(["container", "kernel second", "unregister"].map(|call| calls.matches(call).count()), [1; 3], "{calls}");
    project.compile_gpu(&["limit.cu"], "gfx90a", &[DEFAULT_DRIVER, "-flto"]);
    project.assert_fails(&mut project.link_gpu(Linker::Offlink, &["limit.o"]), &["limit.o", "--offload-new-driver"]);
}

#[test]
fn as_the_default_drivers_host_linker_offlink_leaves_the_finished_code_alone() {
    let project = hip_project(22);
    project.compile_gpu(&SHARING, "gfx90a", &[DEFAULT_DRIVER]);
    project.archive("rc", "libother.a", &["sharing_other.o"]);
    let inputs = ["sharing_main.o", "libother.a", "-fuse-ld=offlink"];
    project.link_by_default_driver(Linker::Offlink, "gfx90a", &inputs).assert().success().stderr("");
    assert_eq!(contents(&project, "app").len(), 1);
    project.assert_prints(SHARING_PRINTS);
}

#[test]
fn a_finished_object_on_the_wrappers_line_hides_no_other_objects_code() {
    let project = hip_project(22);
    compile(&project, "helper", "__device__ int helper() { return 2; }", &[]);
    compile(&project, "caller", "__device__ int helper();\n__global__ void call(int *p) { *p = helper(); }", &[]);
    compile(&project, "other", "__global__ void other() {}", &[]);
    project
        .link_by_default_driver(Linker::Stock, "gfx90a", &["-r", "-no-hip-rt", "other.o", "-o", "done.o"])
        .assert()
        .success();
    project.link_gpu(Linker::Offlink, &["-shared", "caller.o", "helper.o", "done.o"]).assert().success().stderr("");
    let kernels = Vec::from_iter(contents(&project, "app").into_iter().map(|(_, kernels)| kernels));
    assert_eq!(kernels, [["_Z4callPi"], ["_Z5otherv"]]);
}
