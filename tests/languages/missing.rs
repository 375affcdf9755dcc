//! Warnings about devices for which a program lacks code.

use crate::common::Target;
use crate::common::gpu::{Linker, RELEASES, hip_project};
use crate::common::project::{MAIN, Project, kernel, on_device, stderr_of};

#[test]
fn a_kernel_that_one_target_lacks_is_named() {
    for llvm in RELEASES {
        let project = hip_project(llvm);
        project.compile_gpu(&["limit.cu"], "gfx90a,gfx908", &[]);
        for (flags, name) in [(&[][..], "narrow"), (&["-flto"], "in_bitcode")] {
            let second = format!("-Dsecond={name}");
            project.compile_gpu(
                &["limit.cu"],
                "gfx90a",
                &[flags, &[&second, "-Dlimit=other", "-o", "narrow.o"]].concat(),
            );
            let expected = format!(
                "offlink: warning: narrow.o has no device code for gfx908, where the program will lack {name}: \
                 compile it for gfx908 too\n"
            );
            project.link_gpu(Linker::Offlink, &["-shared", "limit.o", "narrow.o"]).assert().success().stderr(expected);
        }
    }
}

#[test]
fn an_object_without_kernels_may_lack_a_target() {
    let project = Project::new(Target::GFX90A);
    project.compile_for(project.target, "main.c", &(kernel("answer", "42") + MAIN), &["--offload-arch=gfx908"]);
    project.compile("six.c", &on_device("int six(void) { return 6; }"));
    project.assert_links(&["main.o", "six.o"], "42");
    project.compile("more.c", &kernel("more", "1"));
    let said = stderr_of(project.link(&["main.o", "more.o"]).assert().success());
    assert!(said.contains("more.o has no device code for gfx908, where the program will lack more line 4"), "{said}");
}

#[test]
fn a_requested_target_that_no_input_has_is_named() {
    let project = hip_project(22);
    project.compile_gpu(&["limit.cu"], "gfx90a", &[]);
    let link = |archs| {
        let mut link = project.driver(Linker::Offlink);
        link.args(["--hip-link", "-fgpu-rdc", "-no-hip-rt", "-shared", "limit.o", archs]);
        link.assert().success()
    };
    link("--offload-arch=gfx90a:xnack+").stderr("");
    link("--offload-arch=gfx90a,gfx942").stderr(
        "offlink: warning: no input has device code for gfx942, only for gfx90a: compile with --offload-arch=gfx942 too\n",
    );
}
