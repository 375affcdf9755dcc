//! A link gives the same bytes every time.

use crate::common::gpu::{Linker, RELEASES, hip_project};
use crate::common::project::Project;
use crate::openmp::projects;
use assert_cmd::Command;
use std::fs;

/// Two links with different temporary folders, and no cache, must give the same `app` and leave nothing behind.
fn assert_reproducible(project: &Project, link: impl Fn() -> Command) {
    let [first, second] = ["one", "second folder"].map(|folder| {
        fs::create_dir(project.join(folder)).unwrap();
        link().env("TMPDIR", project.join(folder)).env("OFFLINK_CACHE", "off").assert().success().stderr("");
        fs::remove_dir(project.join(folder)).expect("the temporary folder is empty");
        project.read("app")
    });
    assert!(first == second, "the outputs differ");
}

#[test]
fn openmp() {
    for project in projects(&["-g"]) {
        assert_reproducible(&project, || project.link(&["main.o", "answer.o", "-g"]));
        project.assert_prints("42");
    }
}

#[test]
fn hip() {
    for project in RELEASES.map(hip_project) {
        project.compile_gpu(&["limit.cu"], "gfx90a,gfx908", &[]);
        assert_reproducible(&project, || project.link_gpu(Linker::Offlink, &["-shared", "limit.o"]));
    }
}
