//! On AMD GPUs, every part and the runtime must have the program's code object version and wave size.

use crate::common::project::{Project, on_device};
use crate::common::{Device, Language, Target, only_image, rocm_device_libs, shim_dir, stdout_of};
use assert_cmd::Command;

const KERNELS: &str = "#include <omp.h>\nint main(int argc, char **argv) {\n  int sum = 0;\n\
    #pragma omp target teams distribute parallel for reduction(+: sum)\n\
    for (int i = 0; i < 1000 * argc; i++) sum += i;\n\
    #pragma omp target map(sum)\n  {\n    sum++;\n#pragma omp parallel\n#pragma omp critical\n    sum += omp_get_thread_num();\n  }\n\
    return sum == 0;\n}\n";

#[test]
fn the_image_has_the_inputs_code_object_version() {
    let project = Project::new(Target::GFX90A_22);
    for version in [5, 6] {
        project.compile_for(project.target, "main.c", KERNELS, &[&format!("-mcode-object-version={version}")]);
        project.link(&["main.o", "-Wl,--partition=kernel"]).assert().success().stderr("");
        // ELF's ABI version counts from code object version 2.
        assert_eq!(only_image(project.join("app")).bytes[8] + 2, version);
        project.target.run(project.path(), "app").assert().success();
    }
    project.compile_for(project.target, "old.c", &on_device("int old;"), &["-mcode-object-version=5"]);
    let words = ["amdhsa_code_object_version is 600 in main.o and 500 in old.o"];
    project.assert_fails(&mut project.link(&["main.o", "old.o"]), &words);
}

/// Debian's ROCm libraries, which clang 19 needs, are too old for gfx1100, the RDNA GPU that the simulator has.
fn rdna_gpu(project: &Project) -> &'static str {
    if project.target.llvm == 19 { "gfx1030" } else { "gfx1100" }
}

fn for_rdna(project: &Project) -> Command {
    let mut clang = project.target.clang(project.path(), Language::C);
    let libraries = format!("--rocm-device-lib-path={}", rocm_device_libs().display());
    clang.args([
        format!("--offload-arch={}", rdna_gpu(project)).as_str(),
        "-O2",
        if project.target.llvm == 19 { &libraries } else { "-nogpulib" },
    ]);
    clang
}

fn compile(project: &Project, name: &str, source: &str, lanes: u32) {
    project.write(name, source);
    let flag = if lanes == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
    for_rdna(project).args(["-c", name, "-Xarch_device", flag]).assert().success();
}

fn link(project: &Project, arguments: &[&str]) -> Command {
    let mut clang = for_rdna(project);
    clang
        .arg("-B")
        .arg(shim_dir())
        .args(project.target.library_flags())
        .args(["-fuse-ld=lld", "-o", "app"])
        .args(arguments);
    clang
}

#[test]
fn the_runtime_has_the_programs_wave_size() {
    for llvm in [19, 22] {
        let project = Project::new(Target::new(llvm, Device::Amd));
        for (lanes, other) in [(32, 64), (64, 32)] {
            compile(&project, "main.c", KERNELS, lanes);
            // Without inlining, the runtime's functions are compiled by themselves.
            link(&project, &["main.o", "-Wl,--opt-level=O0"]).assert().success().stderr("");
            project.write("image", only_image(project.join("app")).bytes);
            let code = stdout_of(project.target.llvm_tool("llvm-objdump", project.path()).args([
                "-d",
                &format!("--mcpu={}", rdna_gpu(&project)),
                "image",
            ]));
            let masks = |lanes| code.matches(&format!("_saveexec_b{lanes}")).count();
            assert!(masks(lanes) > 0 && masks(other) == 0, "LLVM {llvm}, {lanes} lanes: {} of {other}", masks(other));
            if llvm == 22 {
                project.target.run(project.path(), "app").assert().success();
            }
        }
        if llvm == 19 {
            let mut link = link(&project, &["main.o", "-Wl,--device-runtime=toolchain"]);
            project.assert_fails(&mut link, &["of main.o, with waves of 64 lanes, calls", "--device-runtime=bundled"]);
        }
    }
}

#[test]
fn a_call_to_code_of_another_wave_size_is_refused() {
    let project = Project::new(Target::GFX90A_22);
    compile(&project, "narrow.c", &on_device("int narrow(int x) { return x + 1; }"), 32);
    let caller = "int narrow(int);\n#pragma omp declare target(narrow)\nint main(int n, char **_) {\n#pragma omp target map(n)\n  n = narrow(n);\n  return n;\n}";
    compile(&project, "main.c", caller, 64);
    project.assert_fails(&mut link(&project, &["main.o", "narrow.o"]), &["of main.o, with waves of 64 lanes, calls"]);
}
