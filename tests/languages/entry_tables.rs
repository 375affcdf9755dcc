//! The tables of offload entries in host objects.
//!
//! Vendors fork LLVM between releases, so a release's number says neither where its entries are nor what they hold.
//! These tests make such objects from those of the installed compilers.

use crate::common::Target;
use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, hip_project};
use crate::common::project::{Project, kernel};

const SHARED: &str = "llvm_offload_entries";
const OPENMP_ONLY: &str = "omp_offloading_entries";

fn rename_section(project: &Project, object: &str, old: &str, new: &str) {
    let before = project.read(object);
    project.run_tool("llvm-objcopy-22", &[&format!("--rename-section={old}={new}"), object]);
    assert!(
        project.read(object).windows(new.len()).any(|name| name == new.as_bytes()) && before != project.read(object)
    );
}

#[test]
fn the_section_and_the_layout_are_those_of_the_objects() {
    for (target, old, new) in [
        (Target::CPU_22, SHARED, OPENMP_ONLY),
        (Target::CPU_22, SHARED, "vendor_entries"),
        (Target::CPU_19, OPENMP_ONLY, SHARED),
    ] {
        let project = Project::with_answer(target);
        rename_section(&project, "answer.o", old, new);
        project.assert_links(&["main.o", "answer.o"], "42");
        project.link(&["-r", "answer.o", "-o", "sealed.o"]).assert().success();
        project.assert_links(&["main.o", "sealed.o"], "42");
    }
}

#[test]
fn the_section_is_that_of_host_bitcode_too() {
    let project = Project::with_answer(Target::CPU_22);
    project.compile_for(project.target, "answer.c", &kernel("answer", "42"), &["-flto"]);
    let [old, new] = [SHARED, OPENMP_ONLY].map(|name| format!("section \"{name}\""));
    let text = project.run_tool("llvm-dis-22", &["answer.o", "-o", "-"]);
    assert!(text.contains(&old));
    project.write("answer.ll", text.replace(&old, &new));
    project.run_tool("llvm-as-22", &["answer.ll", "-o", "answer.o"]);
    project.assert_links(&["main.o", "answer.o", "-flto"], "42");
}

#[test]
fn hip_is_registered_from_either_section_and_under_either_number() {
    let project = hip_project(22);
    project.compile_gpu(&ENTRIES, "gfx90a", &[]);
    let expected = project.registration(Linker::Stock, &ENTRY_OBJECTS);
    let start_of_entry = |language| [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, language, 0];
    project.run_tool("llvm-objcopy-22", &[&format!("--dump-section={SHARED}=table"), "entries.o"]);
    let mut table = project.read("table");
    for entry in table.chunks_mut(56) {
        assert!(entry.starts_with(&start_of_entry(4)));
        entry[..12].copy_from_slice(&start_of_entry(3));
    }
    project.write("table", table);
    project.run_tool("llvm-objcopy-22", &[&format!("--update-section={SHARED}=table"), "entries.o"]);
    assert_eq!(project.registration(Linker::Offlink, &ENTRY_OBJECTS), expected);
    ENTRY_OBJECTS.iter().for_each(|object| rename_section(&project, object, SHARED, "hip_offloading_entries"));
    assert_eq!(project.registration(Linker::Offlink, &ENTRY_OBJECTS), expected);
}

#[test]
fn entries_that_cannot_be_registered_are_refused() {
    let project = Project::with_answer(Target::CPU_22);
    project.compile("other.c", &kernel("other", "1"));
    rename_section(&project, "other.o", SHARED, OPENMP_ONLY);
    let words = [
        "answer.o lists its OpenMP kernels in entries of 56 bytes in llvm_offload_entries",
        "other.o in entries of 56 bytes in omp_off",
    ];
    project.assert_fails(&mut project.link(&["main.o", "answer.o", "other.o"]), &words);

    project.write("table", [&[0; 8][..], &[2], &[0; 47]].concat());
    project.run_tool("llvm-objcopy-22", &[&format!("--update-section={SHARED}=table"), "answer.o"]);
    project.assert_fails(&mut project.link(&["main.o", "answer.o"]), &["answer.o", "a layout that offlink does not"]);
}

#[test]
fn a_program_without_entries_links() {
    let project = Project::new(Target::CPU_22);
    let unused = "#pragma omp declare target\nint one(void) { return 1; }\n#pragma omp end declare target\n";
    project.compile("main.c", &format!("#include <stdio.h>\n{unused}int main(void) {{ printf(\"%d\\n\", one()); }}"));
    project.link(&["main.o"]).assert().success().stderr(predicates::str::contains("has no kernels"));
    project.assert_prints("1");
}
