//! HIP, run on the simulator. What gets registered is also compared with the stock wrapper's.

use crate::common::gpu::{
    ENTRIES, ENTRY_OBJECTS, Linker, RELEASES, SHARING, SHARING_PRINTS, cuda_project, hip_project, source,
};
use crate::common::project::{MAIN, kernel};
use crate::common::{Target, cuda, only_image};
use predicates::str::contains;

const MANAGED: &str = "hip managed both_sides host=both_sides value=both_sides.managed size=16 align=16\n";

#[test]
fn kernels_in_different_parts_share_their_state_as_in_the_stock_wrappers_program() {
    for (llvm, arch) in [(19, "gfx90a"), (22, "gfx90a"), (22, "gfx942"), (22, "gfx1100")] {
        let project = hip_project(llvm);
        project.compile_gpu(&SHARING, arch, &[]);
        for (linker, flag) in [
            (Linker::Stock, "-O2"),
            (Linker::Offlink, "-Wl,--partition=none"),
            (Linker::Offlink, "-Wl,--opt-level=O0"),
            (Linker::Offlink, "-Wl,--partition=kernel,--save-temps"),
        ] {
            // The simulator replaces the functions of AMD's library.
            let mut link = project.link_gpu(linker, &["sharing_main.o", "sharing_other.o", "-lamdhip64", flag]);
            link.assert().success().stderr("");
            project.assert_prints(SHARING_PRINTS);
        }
        assert!(project.join(format!("app.amdgcn-amd-amdhsa.{arch}.part3.bc")).exists(), "the kernels were not split");
    }
}

#[test]
fn registration_and_bundle_are_the_stock_wrappers() {
    for llvm in RELEASES {
        let project = hip_project(llvm);
        project.compile_gpu(&ENTRIES, "gfx90a:xnack+,gfx1030", &[]);
        let expected = format!(
            "hip container magic=48495046 version=1\n\
             hip kernel first host=first\n\
             hip kernel _Z4fillIsEvPT_ host=_Z4fillIsEvPT_\n\
             hip variable plain host=plain size=4 constant=0\n\
             hip variable table host=table size=24 constant=1\n\
             hip surface canvas host=canvas type=2\n\
             hip texture picture host=picture type=3 normalized=1\n\
             {}hip kernel second host=second\nmain\nhip unregister\n",
            if llvm == 19 { "" } else { MANAGED }
        );
        for flags in [&[][..], &["-Wl,--compress,--compression-level=9"]] {
            let [stock, ours] = [Linker::Stock, Linker::Offlink].map(|linker| {
                assert_eq!(project.registration(linker, &[&ENTRY_OBJECTS, flags].concat()), expected);
                // The magic number, and if compressed the version and method.
                (project.read("registered")[..8].to_vec(), project.registered_images())
            });
            assert_eq!(ours, stock);
            assert!(ours.1["hip-amdgcn-amd-amdhsa--gfx90a:xnack+"].contains("second.kd"));
        }
    }
}

#[test]
fn clang_19_gets_compression_and_a_warning_of_managed_variables() {
    let project = hip_project(19);
    project.compile_gpu(&ENTRIES, "gfx90a", &[]);
    let link =
        || project.link_gpu(Linker::Offlink, &[&ENTRY_OBJECTS[..], &project.recorder(), &["-Wl,-compress"]].concat());
    link().env("COMPRESSED_BUNDLE_FORMAT_VERSION", "3").assert().success().stderr(contains("any use of both_sides"));
    project.tool("./app").assert().success();
    assert!(project.read("registered").starts_with(b"CCOB\x03\0"));
    project.assert_fails(link().env("COMPRESSED_BUNDLE_FORMAT_VERSION", "9"), &["must be 2 or 3"]);
}

#[test]
fn without_relocatable_device_code_the_link_is_part_of_the_compile() {
    let project = hip_project(22);
    project.write("main.c", "int main(void) {}");
    for flags in [&[][..], &["--offload-compress"]] {
        let [stock, ours] = [Linker::Stock, Linker::Offlink].map(|linker| {
            let mut compile = project.driver(linker);
            compile.args(["-x", "hip", "-nogpuinc", "--offload-arch=gfx90a,gfx908", "-c"]).args(flags);
            compile.arg(source("limit.cu")).assert().success().stderr("");
            let printed = project.registration(linker, &["limit.o", "-xc", "main.c", "-xnone"]);
            (printed, project.read("registered")[..8].to_vec(), project.registered_images())
        });
        assert_eq!(ours, stock);
        assert_eq!(ours.2.len(), 2);
    }
    let mut link = project.offlink(&["link", "--emit-fatbin-only", "-o", "app", "limit.o"]);
    project.assert_fails(&mut link, &["--emit-fatbin-only needs an input with device code"]);
}

#[test]
fn each_runtime_gets_only_its_own_entries_and_images() {
    for llvm in RELEASES {
        let mut project = cuda_project(llvm);
        project.compile_gpu(
            &["limit.cu"],
            "sm_80",
            &["-foffload-lto", "-Dsecond=of_cuda", "-Dlimit=other", "-o", "cuda.o"],
        );
        project.target = hip_project(llvm).target;
        project.compile_gpu(&["limit.cu"], "gfx90a", &[]);
        project.target = Target { llvm, ..Target::CPU_22 };
        project.compile("main.c", &(kernel("answer", "42") + MAIN));
        let cuda = format!("-Wl,--cuda-path={}", cuda().display());
        project.link(&["cuda.o", "limit.o", "main.o", &cuda]).args(project.recorder()).assert().success().stderr("");
        project.assert_prints(
            "cuda container magic=466243b1 version=1\ncuda kernel of_cuda host=__device_stub__of_cuda\ncuda end\n\
             hip container magic=48495046 version=1\nhip kernel second host=second\n\
             42\nhip unregister\ncuda unregister",
        );
        assert_eq!(Vec::from_iter(project.registered_images().into_keys()), ["hip-amdgcn-amd-amdhsa--gfx90a"]);
        assert_eq!(only_image(project.join("app")).triple, project.target.triple());
    }
}

#[test]
fn template_kernels_get_their_own_parts_unless_they_share_a_table_of_formats() {
    for llvm in RELEASES {
        let project = hip_project(llvm);
        for (flags, expected_notes) in [(&[][..], 3), (&["-DPRINTS", "-mprintf-kind=buffered"], 1)] {
            project.compile_gpu(&["templates.cu"], "gfx90a", flags);
            let mut link = project.link_gpu(Linker::Offlink, &["-shared", "templates.o"]);
            link.arg("-Wl,--partition=kernel,--save-temps").assert().success().stderr("");
            let notes = project.run_tool("llvm-readelf-22", &["--notes", "app.amdgcn-amd-amdhsa.gfx90a.img"]);
            let with_kernels = notes.split("NT_AMDGPU_METADATA").filter(|note| note.contains(".symbol:"));
            assert_eq!(with_kernels.count(), expected_notes, "{notes}");
            assert_eq!(notes.matches("amdhsa.printf").count(), usize::from(!flags.is_empty()));
        }
    }
}

#[test]
fn parts_do_not_repeat_the_functions_that_headers_import() {
    let project = hip_project(22);
    let text = "int absent(int);\nstruct Cell { int value; };\nnamespace own { using ::absent; using ::Cell; }\n\
                __global__ void fill(own::Cell *cell) { cell->value = 1; }\n";
    project.write("a.hip", format!("#include \"{}\"\n{text}", source("gpu.h").display()));
    let mut build = project.link_gpu(Linker::Offlink, &["-g", "-nogpuinc", "-fgpu-rdc", "-fPIC", "-shared", "a.hip"]);
    build.args(["--offload-arch=gfx90a", "-Wl,--save-temps"]).assert().success().stderr("");
    let described = project.run_tool("llvm-dwarfdump-22", &["app.amdgcn-amd-amdhsa.gfx90a.img"]);
    assert!(
        described.contains("DW_TAG_imported_declaration")
            && described.contains("\"Cell\"")
            && !described.contains("absent")
    );
}
