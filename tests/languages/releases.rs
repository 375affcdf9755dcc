//! The releases of LLVM that Debian lacks. tests/corpus and tests/runtime run OpenMP programs of 20 and 21.

use crate::common::{Device, Target};
use crate::gpu::{Linker, cuda_project, hip_project};
use crate::project::Project;

const OBJECTS: [&str; 2] = ["entries.o", "limit.o"];

#[test]
#[ignore = "needs scripts/setup --wide"]
fn cuda_and_hip_register_as_with_22() {
    for (new_project, arch) in [(cuda_project as fn(u32) -> Project, "sm_80"), (hip_project, "gfx90a")] {
        let [expected, others @ ..] = [22, 20, 21, 23].map(|llvm| {
            let project = new_project(llvm);
            project.compile_gpu(&["entries.cu", "limit.cu"], arch, &["-foffload-lto"]);
            let calls = project.registration(Linker::Offlink, &OBJECTS);
            let report = crate::common::stdout_of(&mut project.offlink(&["inspect", "app"]));
            assert!(report.contains(arch) && report.contains("3 kernels"), "{llvm}: {report}");
            calls
        });
        assert_eq!(others, [(); 3].map(|()| expected.clone()));
    }
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn with_23_openmp_links_for_the_cpu_and_the_device_runtime_is_refused() {
    let project = Project::with_answer(Target::new(23, Device::Amd));
    project.assert_fails(
        &mut project.link(&["main.o", "answer.o"]),
        &["has not been run with LLVM 23", "--device-runtime=PATH"],
    );
    let project = Project::with_answer(Target::new(23, Device::Cpu));
    project.link(&["main.o", "answer.o"]).assert().success().stderr("");
    assert!(crate::common::only_image(project.join("app")).exported().iter().any(|name| name.contains("_answer_l")));
}
