//! offlink's own flags, and those that clang passes it.

use crate::common::project::{OBJECTS, Project, kernel, on_device, stderr_of};
use crate::common::{Target, only_image};
use predicates::prelude::*;
use predicates::str::contains;
use std::collections::BTreeSet;

#[test]
fn the_level_reaches_llvm_and_ptxas() {
    let project = Project::with_answer(Target::SM_80);
    let link = |flags: &[&str]| {
        let said = stderr_of(
            project.link(&OBJECTS).args(["-Wl,--wrapper-verbose,--save-temps"]).args(flags).assert().success(),
        );
        project.assert_prints("42");
        let level =
            said.lines().find(|line| line.contains("ptxas")).unwrap().split(' ').find(|word| word.starts_with("-O"));
        (level.unwrap().to_owned(), project.read("app.nvptx64-nvidia-cuda.sm_80.part0.ptx").len())
    };
    let [default, none, most] = [&[][..], &["-O3", "-Wl,--opt-level=O0"], &["-Wl,--device-compiler=-O3"]].map(link);
    assert_eq!([&default.0, &none.0, &most.0], ["-O2", "-O0", "-O3"]);
    assert!(none.1 > 2 * most.1, "O0 gave {} bytes of PTX and O3 {}", none.1, most.1);
}

#[test]
fn save_temps_keeps_each_part_and_drops_stale_ones() {
    let project = Project::with_answer(Target::SM_80);
    project.write("app.nvptx64-nvidia-cuda.sm_80.part7.ptx", "stale");
    project.write("app.nvptx64-nvidia-cuda.sm_80.part7.txt", "the user's notes");
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps"], "42");
    let files = project.files();
    let saved: Vec<_> = files.iter().filter_map(|name| name.strip_prefix("app.nvptx64-nvidia-cuda.sm_80.")).collect();
    assert_eq!(saved, ["img", "part0.bc", "part0.cubin", "part0.opt.bc", "part0.ptx", "part7.txt"]);
    assert!(project.read("app.nvptx64-nvidia-cuda.sm_80.img") == only_image(project.join("app")).bytes);
}

#[test]
fn dry_run_prints_the_commands_and_touches_nothing() {
    let project = Project::with_answer(Target::SM_80);
    project.write("app", "older");
    let before = project.files();
    let commands =
        contains("part 0 from answer.o (answer line 4)").and(contains("ptxas -m64")).and(contains("nvlink -o"));
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--dry-run,--save-temps,--time-trace=trace.json"]);
    link.assert().success().stderr(commands.and(contains("ld.lld ")));
    project.link(&["main.o", "answer.o", "-Wl,--dry-run"]).assert().success();
    assert_eq!((project.files(), project.read("app")), (before, b"older".to_vec()));
    project.assert_no_temporaries();
}

#[test]
fn time_and_the_trace_show_phases_and_parts() {
    let project = Project::with_answer(Target::GFX90A);
    let part = "gfx90a part 0 from answer.o (answer line 4)";
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--time,--time-trace=trace.json"]);
    link.assert().success().stderr(contains("s  compile parts").and(contains("s  host link")).and(contains(part)));
    let trace: serde_json::Value = serde_json::from_slice(&project.read("trace.json")).unwrap();
    let events = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X" && event["dur"].as_u64() > Some(0));
    let names: BTreeSet<_> = events.map(|event| event["name"].as_str().unwrap()).collect();
    assert!(names.is_superset(&["scan inputs", "optimize", "generate code", part].into()), "{names:?}");
}

#[test]
fn arguments_reach_ptxas_the_device_linker_and_llvm() {
    let project = Project::with_answer(Target::SM_80);
    project.link(&OBJECTS).args(["-Xcuda-ptxas", "-v"]).assert().success().stderr(contains("ptxas info"));
    project.link(&OBJECTS).args(["-Xoffload-linker", "--verbose"]).assert().success().stderr(contains("nvlink info"));
    project.compile("answer.c", &(on_device("float top = 85, bottom = 2;") + &kernel("answer", "top / bottom")));
    for (precision, instruction) in [(2, "div.rn.f32"), (0, "div.approx.f32")] {
        project.assert_links(
            &["main.o", "answer.o", &format!("-Wl,--save-temps,-mllvm,-nvptx-prec-divf32={precision}")],
            "42",
        );
        assert!(
            String::from_utf8(project.read("app.nvptx64-nvidia-cuda.sm_80.part0.ptx")).unwrap().contains(instruction)
        );
    }
}

#[test]
fn a_flag_that_is_not_honoured_is_named() {
    let project = Project::with_answer(Target::CPU_22);
    let mut link = project.link(&["main.o", "answer.o", "-ftime-report", "-Wl,--wrapper-time-trace-granularity=2"]);
    link.assert().success().stderr(
        contains("-ftime-report is not supported").and(contains("--wrapper-time-trace-granularity is not supported")),
    );
    project.assert_prints("42");
}

#[test]
fn the_registration_code_can_be_printed() {
    let project = Project::with_answer(Target::CPU_22);
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--print-wrapped-module"]);
    link.assert().success().stderr(contains("@__start_llvm_offload_entries").and(contains("@__tgt_register_lib")));
}
