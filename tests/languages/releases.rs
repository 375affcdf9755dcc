//! Other releases of LLVM and of CUDA. tests/corpus and tests/runtime run OpenMP programs of 20 and 21,
//! and tests/runtime those of 23 too.

use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, SHARING, SHARING_PRINTS, cuda_project, hip_project};
use crate::common::project::{MAIN, Project, kernel, stderr_of};
use crate::common::{Device, Target, cuda_12, only_image, stdout_of};
use predicates::str::contains;

#[test]
#[ignore = "needs scripts/setup --wide"]
fn cuda_and_hip_register_as_with_22() {
    for (new_project, arch) in [(cuda_project as fn(u32) -> Project, "sm_80"), (hip_project, "gfx90a")] {
        let [expected, others @ ..] = [22, 20, 21, 23].map(|llvm| {
            let project = new_project(llvm);
            project.compile_gpu(&ENTRIES, arch, &["-foffload-lto"]);
            let calls = project.registration(Linker::Offlink, &ENTRY_OBJECTS);
            let report = stdout_of(&mut project.offlink(&["inspect", "app"]));
            assert!(
                report.contains(arch) && report.contains("3 kernels") && report.contains("occupancy"),
                "{llvm}: {report}"
            );
            calls
        });
        assert_eq!(others, [(); 3].map(|()| expected.clone()));
    }
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn with_23_openmp_links_for_the_cpu() {
    let project = Project::with_answer(Target::new(23, Device::Cpu));
    project.link(&["main.o", "answer.o"]).assert().success().stderr("");
    assert!(only_image(project.join("app")).exported().iter().any(|name| name.contains("_answer_l")));
}

#[test]
fn a_cubin_that_libomptarget_19_rejects_gets_a_warning() {
    let project = Project::with_answer(Target::SM_80);
    let mut link = project.link(&["main.o", "answer.o"]);
    link.env_remove("OFFLINK_FLAGS")
        .assert()
        .success()
        .stderr(contains("libomptarget 19 rejects the images of CUDA 13"));
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn the_tools_of_cuda_12_link_openmp_and_cuda() {
    let toolkit = format!("--cuda-path={}", cuda_12().display());
    let project = Project::new(Target::SM_80);
    project.compile_for(
        project.target,
        "answer.c",
        &(kernel("answer", "42") + &kernel("other", "1") + MAIN),
        &[&toolkit],
    );
    let mut link = project.link(&["answer.o", &toolkit, "-Wl,--partition=kernel,--save-temps"]);
    link.env_remove("OFFLINK_FLAGS").assert().success().stderr("");
    assert_eq!(only_image(project.join("app")).bytes[8], 7, "the version of CUDA 12's header");
    project.assert_prints("42");

    let project = cuda_project(19);
    project.compile_gpu(&SHARING, "sm_80", &["-foffload-lto", &toolkit]);
    let mut link = project.link_gpu(Linker::Offlink, &["sharing_main.o", "sharing_other.o", "-Xlinker", &toolkit]);
    let said = stderr_of(
        link.arg("-Wl,--partition=kernel,--wrapper-verbose").args(project.simulator_arguments()).assert().success(),
    );
    assert!(["ptxas", "nvlink", "fatbinary"].iter().all(|tool| said.contains(&format!("cuda12/bin/{tool}"))), "{said}");
    project.assert_prints(SHARING_PRINTS);
}
