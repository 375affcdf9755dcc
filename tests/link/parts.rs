//! How whole programs are cut into parts.

use crate::common::Target;
use crate::common::project::{Project, parts_with_kernels, stderr_of};
use std::path::PathBuf;

fn part_count(project: &Project, objects: &[PathBuf], partition: &str) -> usize {
    let mut link = project.link(&[&format!("-Wl,--dry-run,--partition={partition}")]);
    let printed = stderr_of(link.args(objects).assert().success());
    parts_with_kernels(&printed).len()
}

#[test]
fn bytes_depend_on_neither_threads_nor_chance() {
    for target in [Target::GFX90A, Target::SM_80, Target::CPU_22] {
        let (project, objects) = Project::generated(target, &["--files", "2", "--kernels", "5"]);
        let counts = ["none", "auto", "kernel"].map(|partition| part_count(&project, &objects, partition));
        assert!(counts[0] == 1 && counts[1] > 1 && counts[2] == 11, "{target}: {counts:?}");
        let [one, four] = [1, 4].map(|threads| {
            let mut link = project.link(&[&format!("-Wl,--threads={threads}")]);
            link.args(&objects).assert().success().stderr("");
            project.read("app")
        });
        assert!(one == four, "{target}");
    }
}

#[test]
fn a_large_library_is_compiled_once_or_else_by_few_parts() {
    let (project, objects) = Project::generated(Target::GFX90A, &["--files", "3", "--library", "60"]);
    let mut link = project.link(&["-Wl,--dry-run"]);
    let printed = stderr_of(link.args(&objects).assert().success());
    let homes = printed.lines().filter(|line| line.starts_with(" # ") && line.contains("from library.o")).count();
    assert!((8..30).contains(&homes), "{printed}");

    // At this level nothing is compiled apart.
    let count = part_count(&project, &objects, "auto,--opt-level=O1");
    assert!((2..=4).contains(&count), "{count} parts");
}

#[test]
fn pruning_the_runtime_changes_no_code() {
    let project = Project::new(Target::GFX90A);
    let source = "void f(int *a, int b, int c) {\n#pragma omp target parallel for map(a[:9])\n\
        for (int i = 0; i < 9; i++) a[i] = b;\n#pragma omp target teams distribute parallel for map(a[:9])\n\
        for (int i = 0; i < 9; i++) a[i] += b * c;\n}\nint main(void) {}";
    project.compile("main.c", source);
    let [whole, pruned] = ["none", "auto"].map(|partition| {
        project.link(&["main.o", &format!("-Wl,--save-temps,--partition={partition}")]).assert().success();
        (project.read("app.amdgcn-amd-amdhsa.gfx90a.part0.bc").len(), project.read("app"))
    });
    assert!(pruned.0 < whole.0 * 2 / 3, "{} of {} bytes are left", pruned.0, whole.0);
    assert!(pruned.1 == whole.1);
}
