//! Ordinary links that users expect to work, each with clang 19 and 22. clang-linker-wrapper fails more than half.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../languages/gpu.rs"]
mod gpu;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod cuda_and_hip;
mod openmp;

/// Two links with different temporary folders, and no cache, must give the same `app` and leave nothing behind.
fn assert_reproducible(project: &project::Project, link: impl Fn() -> assert_cmd::Command) {
    let [first, second] = ["one", "second folder"].map(|folder| {
        std::fs::create_dir(project.join(folder)).unwrap();
        link().env("TMPDIR", project.join(folder)).env("OFFLINK_CACHE", "off").assert().success().stderr("");
        std::fs::remove_dir(project.join(folder)).expect("the temporary folder is empty");
        project.read("app")
    });
    assert!(first == second, "the outputs differ");
}
