//! CUDA, run on the simulator.

use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, RELEASES, SHARING, SHARING_PRINTS, cuda_project};
use crate::common::project::{Project, kernel};
use crate::common::{Language, Target, cuda, only_image, stdout_of};

fn assert_sharing_runs(project: &Project, linker: Linker, flags: &[&str]) {
    let mut link = project.link_gpu(linker, &["sharing_main.o", "sharing_other.o"]);
    link.args(flags).args(project.simulator_arguments()).assert().success().stderr("");
    project.assert_prints(SHARING_PRINTS);
}

#[test]
fn kernels_in_different_parts_share_their_state() {
    for llvm in RELEASES {
        let project = cuda_project(llvm);
        project.compile_gpu(&SHARING, "sm_80", &["-foffload-lto"]);
        for flags in [["-Wl,--partition=none"], ["-Wl,--opt-level=O0"], ["-Wl,--partition=kernel"]] {
            assert_sharing_runs(&project, Linker::Offlink, &flags);
        }
        assert!(project.join("app.nvptx64-nvidia-cuda.sm_80.part3.ptx").exists(), "the kernels were not split");
    }
}

#[test]
fn the_stock_wrappers_program_prints_the_same() {
    let project = cuda_project(22);
    project.compile_gpu(&SHARING, "sm_80", &["-foffload-lto"]);
    assert_sharing_runs(&project, Linker::Stock, &[]);
}

#[test]
fn cubins_link_with_bitcode() {
    for llvm in RELEASES {
        let project = cuda_project(llvm);
        project.compile_gpu(&SHARING[..1], "sm_80", &["-foffload-lto"]);
        project.compile_gpu(&SHARING[1..], "sm_80", &["-save-temps", "-Wno-gnu-line-marker"]);
        assert_sharing_runs(&project, Linker::Offlink, &[]);
    }
}

#[test]
fn registration_and_fat_binary_are_the_stock_wrappers() {
    let expected = "cuda container magic=466243b1 version=1\n\
        cuda kernel first host=__device_stub__first\n\
        cuda kernel _Z4fillIsEvPT_ host=_Z19__device_stub__fillIsEvPT_\n\
        cuda variable plain host=plain size=4 constant=0\n\
        cuda variable table host=table size=24 constant=1\n\
        cuda kernel second host=__device_stub__second\n\
        cuda end\nmain\ncuda unregister\n";
    let mut images = Vec::new();
    // Stock 19 cannot drive the fatbinary of CUDA 13.
    for (llvm, linker) in [(22, Linker::Stock), (22, Linker::Offlink), (19, Linker::Offlink)] {
        let project = cuda_project(llvm);
        project.compile_gpu(&ENTRIES, "sm_75,sm_90a", &[]);
        let printed = project.registration(linker, &ENTRY_OBJECTS);
        assert_eq!(printed, expected);
        stdout_of(project.tool(cuda().join("bin/cuobjdump")).args(["-xelf", "all", "registered"]));
        let cubins = project.files().into_iter().filter(|name| name.ends_with(".cubin"));
        images.push(Vec::from_iter(cubins.map(|name| (project.image(&name, "").exported(), name))));
    }
    assert_eq!(images[0].len(), 2);
    assert_eq!([&images[1], &images[2]], [&images[0]; 2]);
}

#[test]
fn cuda_and_openmp_run_in_one_program() {
    let project = Project::new(Target::SM_80);
    project.compile_gpu(&SHARING, "sm_80", &["-foffload-lto"]);
    let early =
        "#include <stdio.h>\n__attribute__((constructor)) static void early(void) { printf(\"%d \", answer()); }";
    project.compile("answer.c", &(kernel("answer", "42") + early));
    let mut link = project.target.link(project.path(), Language::Cxx);
    link.args(["sharing_main.o", "answer.o", "sharing_other.o", "-o", "app"]).args(project.simulator_arguments());
    link.assert().success().stderr("");
    project.assert_prints(&format!("42 {SHARING_PRINTS}"));
    assert_eq!(only_image(project.join("app")).execution_modes().len(), 1);
}

#[test]
fn paths_may_hold_what_fatbinary_takes_for_syntax() {
    let project = cuda_project(22);
    project.compile_gpu(&["limit.cu"], "sm_80", &["-foffload-lto"]);
    project.write("a,\"b/file", "");
    for flags in [&[][..], &["-Wl,--save-temps"]] {
        let mut link = project.link_gpu(Linker::Offlink, &["-shared", "limit.o", "-o", "lib,\"x y.so"]);
        link.env("TMPDIR", project.join("a,\"b")).args(flags).assert().success().stderr("");
        assert!(
            stdout_of(project.tool(cuda().join("bin/cuobjdump")).args(["-symbols", "lib,\"x y.so"])).contains("second")
        );
    }
}

#[test]
fn cudas_device_runtime_is_taken_from_the_hosts_line() {
    let project = cuda_project(22);
    let source = "__global__ void child(int *p) { *p = 1; }\n__global__ void parent(int *p) { child<<<1, 4>>>(p); }\nint main() {}";
    project.write("nested.cu", source);
    project
        .driver(Linker::Offlink)
        .args(["-fgpu-rdc", "-foffload-lto", "--offload-arch=sm_80", "-c", "nested.cu"])
        .assert()
        .success();
    project.assert_fails(
        &mut project.link_gpu(Linker::Offlink, &["nested.o"]),
        &["link with -lcudadevrt", "by the kernel parent"],
    );
    let libraries = format!("-L{}", cuda().join("lib").display());
    project
        .link_gpu(Linker::Offlink, &["nested.o", &libraries, "-lcudadevrt", "-l:libcudart.so.13"])
        .assert()
        .success();
}
