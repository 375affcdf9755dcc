//! How real programs are cut.

use crate::common::Target;
use crate::project::{Project, stderr_of};
use std::path::PathBuf;

fn part_count(project: &Project, objects: &[PathBuf], partition: &str) -> usize {
    let mut link = project.link(&[&format!("-Wl,--dry-run,--partition={partition}")]);
    stderr_of(link.args(objects).assert().success()).lines().filter(|line| line.starts_with(" # ")).count()
}

#[test]
fn bytes_depend_on_neither_threads_nor_chance() {
    for target in [Target::GFX90A, Target::SM_80, Target::CPU_22] {
        let (project, objects) = Project::generated(target, &["--files", "2", "--kernels", "5"]);
        let counts = ["none", "auto", "kernel"].map(|partition| part_count(&project, &objects, partition));
        assert!(counts[0] == 1 && counts[1] > 1 && counts[2] == 11, "{target}: {counts:?}");
        let [one, four] = [1, 4].map(|threads| {
            project.link(&[&format!("-Wl,--threads={threads}")]).args(&objects).assert().success().stderr("");
            project.read("app")
        });
        assert!(one == four, "{target}");
    }
}

#[test]
fn kernels_that_share_a_large_library_share_parts() {
    let (project, objects) = Project::generated(Target::GFX90A, &["--files", "3", "--library", "60"]);
    let count = part_count(&project, &objects, "auto");
    assert!((2..=4).contains(&count), "{count} parts");
}
