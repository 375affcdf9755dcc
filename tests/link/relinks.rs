//! What a relink compiles, and what `--explain` says about it.

use crate::common::project::{MAIN, Project, compiled_parts, kernel, on_device, stderr_of};
use crate::common::{Device, Language, Target, cuda, only_image};

const OBJECTS: [&str; 5] = ["main.o", "answer.o", "left.o", "right.o", "helpers.o"];

fn helpers(left: u32, count: u32) -> String {
    on_device(&format!(
        "int count = {count};\nint for_left(int x) {{ return \"left\"[x & 3] + {left} + count++; }}\n\
         int for_right(int x) {{ return \"right\"[x & 3] + count++; }}"
    ))
}

/// A kernel with a reduction, which calls `for_<name>`.
fn reducing(name: &str) -> String {
    format!(
        "{}int {name}(int n) {{\n  int sum = 0;\n#pragma omp target teams distribute parallel for reduction(+: sum)\n  \
         for (int i = 0; i < n; i++) sum += for_{name}(i);\n  return sum;\n}}\n",
        on_device(&format!("int for_{name}(int);"))
    )
}

/// Three parts with a kernel each, and one for the variables that they share.
fn three_kernels(target: Target) -> Project {
    let project = Project::with_answer(target);
    project.compile("left.c", &reducing("left"));
    project.compile("right.c", &reducing("right"));
    project.compile("helpers.c", &helpers(1, 0));
    project
}

/// Links, and checks that just these parts are compiled: each is some words of its line in the explanation.
#[track_caller]
fn assert_compiles(project: &Project, arguments: &[&str], expected: &[&str]) {
    let printed = stderr_of(project.cached_link(arguments).arg("-Wl,--explain").assert().success());
    let compiled = compiled_parts(&printed);
    let is_as_expected = compiled.iter().zip(expected).all(|(line, words)| line.contains(words));
    assert!(compiled.len() == expected.len() && is_as_expected, "expected {expected:?} in:\n{printed}");
}

#[test]
fn an_edit_recompiles_just_the_parts_that_reach_it() {
    for target in [Target::GFX90A, Target::SM_80] {
        let project = three_kernels(target);
        assert_compiles(&project, &OBJECTS, &["no earlier link of this output"; 4]);
        assert_compiles(&project, &OBJECTS, &[]);

        project.compile("left.c", &format!("int host_only(void) {{ return 1; }}\n\n{}", reducing("left")));
        assert_compiles(&project, &OBJECTS, &[]);
        project.compile("helpers.c", &helpers(2, 0));
        assert_compiles(&project, &OBJECTS, &["from left.o (left line 8): helpers.o changed"]);
        project.compile("helpers.c", &helpers(2, 5));
        assert_compiles(&project, &OBJECTS, &["(no kernels): helpers.o changed"]);

        // It comes first on the line, and now defines what every file with a reduction defines.
        let added = reducing("left").replace("int left", "int added");
        project.compile("answer.c", &format!("{}{added}", kernel("answer", "42")));
        assert_compiles(
            &project,
            &OBJECTS,
            &["answer.o changed; it now takes code from helpers.o; it holds other kernels"],
        );

        let reversed: Vec<_> = OBJECTS.into_iter().rev().collect();
        assert_compiles(&project, &reversed, &[]);
        assert_compiles(&project, &[&OBJECTS[..], &["-Wl,--opt-level=O3"]].concat(), &[": the options changed"; 4]);
    }
}

#[test]
fn another_checkout_compiles_nothing_and_gets_its_own_names() {
    for target in [Target::GFX90A, Target::SM_80] {
        let [first, second] = [(); 2].map(|()| three_kernels(target));
        first.cached_link(&OBJECTS).assert().success();
        std::fs::rename(first.join("cache"), second.join("cache")).unwrap();
        assert_compiles(&second, &OBJECTS, &[]);
        let cached = second.read("app");
        assert!(cached != first.read("app"), "the kernels' names were meant to differ");

        second.link(&OBJECTS).arg("-Wl,--save-temps").assert().success();
        assert!(cached == second.read("app"));
        second.assert_prints("42");
    }
}

#[test]
fn a_renamed_cubin_links_to_the_image_that_real_names_give() {
    let project = three_kernels(Target::SM_80);
    project.link(&OBJECTS).arg("-Wl,--save-temps").assert().success();
    let run =
        |tool: &str, arguments: &[&str]| project.tool(cuda().join("bin").join(tool)).args(arguments).assert().success();
    let mut link = ["-o", "direct", "-arch", "sm_80"].map(String::from).to_vec();
    for ptx in project.files().into_iter().filter(|name| name.ends_with(".ptx")) {
        link.push(format!("{ptx}.cubin"));
        run("ptxas", &["-m64", "-c", "--gpu-name", "sm_80", "-O2", "--output-file", link.last().unwrap(), &ptx]);
    }
    run("nvlink", &link.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(project.read("direct") == project.read("app.nvptx64-nvidia-cuda.sm_80.img"));
}

#[test]
fn names_that_ptxas_copies_into_its_output_are_real_ones() {
    let project = Project::with_answer(Target::SM_80);
    let link = ["main.o", "answer.o", "-Wl,--ptxas-arg=-lineinfo"];
    assert_compiles(&project, &link, &["answer.o"]);
    assert!(memchr::memmem::find(&project.read("app"), b"Qofflink").is_none());
    assert_compiles(&project, &link, &[]);
}

#[test]
fn a_cached_part_shows_the_same_messages() {
    let project = Project::with_main(Target::SM_80);
    let warned = on_device("__attribute__((warning(\"mind this\"), noinline)) int risky(int);");
    project.compile("answer.c", &format!("{warned}{}", kernel("answer", "risky(1)")));
    project.compile("risky.c", &on_device("volatile int seen;\n__attribute__((noinline, warning(\"mind this\"))) int risky(int x) { return seen = x; }"));
    let link = ["main.o", "answer.o", "risky.o"];
    let [fresh, cached] = [(); 2].map(|()| stderr_of(project.cached_link(&link).assert().success()));
    assert!(fresh.contains("mind this"), "{fresh}");
    assert_eq!(fresh, cached);

    let link = [&link[..], &["-Wl,--ptxas-arg=-v"]].concat();
    let [fresh, cached] = [(); 2].map(|()| stderr_of(project.cached_link(&link).assert().success()));
    assert!(fresh.contains("_answer_l7") && fresh.contains("registers"), "{fresh}");
    assert_eq!(fresh, cached);
}

#[test]
fn a_new_tool_or_options_file_is_a_change() {
    let project = Project::with_answer(Target::SM_80);
    project.write_toolkit("exec \"$ptxas\" \"$@\" # old");
    project.write("options", "-O2");
    let link = ["main.o", "answer.o", "-Wl,--cuda-path=cuda,--ptxas-arg=--options-file=options"];
    assert_compiles(&project, &link, &["no earlier link"]);
    project.write_toolkit("exec \"$ptxas\" \"$@\" # new");
    assert_compiles(&project, &link, &["ptxas changed"]);
    project.write("options", "-O1");
    assert_compiles(&project, &link, &["the options changed"]);

    // An options file may name others.
    project.write("options", "--options-file job@2/site,more");
    project.write("more", "--def-store-cache=wb");
    for setting in ["ca", "cg"] {
        project.write("job@2/site", format!("--def-load-cache={setting}"));
        assert_compiles(&project, &link, &["the options changed"]);
        assert_compiles(&project, &link, &[]);
    }
}

#[test]
fn a_script_named_ptxas_is_known_by_the_ptxas_that_it_runs() {
    let project = Project::with_answer(Target::SM_80);
    let run = format!("exec '{}' \"$@\"", cuda().join("bin/ptxas").display());
    project.write_toolkit(&format!("exec '{}' \"$@\"", project.join("real").display()));
    let link = ["main.o", "answer.o", "-Wl,--cuda-path=cuda"];
    for (real, why) in [
        (run.clone(), "no earlier link"),
        (format!("[ \"$1\" = --version ] && echo patched\n{run}"), "ptxas changed"),
        (format!("{run} --def-load-cache=cg"), "ptxas changed"),
    ] {
        project.write_script("real", &real);
        assert_compiles(&project, &link, &[why]);
        assert_compiles(&project, &link, &[]);
    }
}

#[test]
fn another_binary_of_the_same_source_shares_the_cache() {
    let project = Project::with_answer(Target::CPU_22);
    assert_compiles(&project, &["main.o", "answer.o"], &["no earlier link"]);
    std::fs::create_dir(project.join("other")).unwrap();
    project.run_tool("llvm-strip-22", &[env!("CARGO_BIN_EXE_offlink"), "-o", "other/clang-linker-wrapper"]);
    let mut link = project.with_own_cache(project.target.stock_link(project.path(), Language::C));
    link.args(["-Bother", "main.o", "answer.o", "-o", "app", "-Wl,--explain"]);
    link.assert().success().stderr("offlink: 1 of 1 parts came from the cache\n");
}

#[test]
fn flags_that_show_a_part_being_compiled_bypass_the_cache() {
    let project = Project::with_answer(Target::CPU_22);
    for (flag, reason) in [("--save-temps", "--save-temps"), ("--offload-opt=-print-after=globaldce", "LLVM option")] {
        let link = ["main.o", "answer.o", &format!("-Wl,{flag}")];
        (0..2).for_each(|_| assert_compiles(&project, &link, &[reason]));
    }
}

#[test]
fn with_debug_info_another_checkout_hits_if_its_paths_are_mapped() {
    for target in [Target::GFX90A, Target::GFX90A_22, Target::CPU_22] {
        let (first, second) = (Project::new(target), Project::new(target));
        let [_, said] = [&first, &second].map(|project| {
            project.write("left.c", reducing("left") + &helpers(1, 0) + &kernel("answer", "42") + MAIN);
            let mapped = format!("-ffile-prefix-map={}=/source", project.path().display());
            target.compile(project.path(), project.join("left.c"), &["-g", &mapped]);
            let mut link = project.cached_link(&["left.o", "-g", "-Wl,--explain"]);
            stderr_of(link.env("OFFLINK_CACHE_DIR", first.join("cache")).assert().success())
        });
        assert!(target.device == Device::Cpu || compiled_parts(&said).is_empty(), "{target}: {said}");
        second.assert_prints("42");
        let image = only_image(second.join("app"));
        second.write("image", &image.bytes);
        let described = second.run_tool("llvm-dwarfdump-22", &["image"]);
        let kernel =
            image.exported().into_iter().find(|name| name.starts_with("__omp") && name.ends_with("_left_l6")).unwrap();
        assert!(described.contains(&format!("\"{kernel}")) && !described.contains("Qofflink"), "{described}");
    }
}
