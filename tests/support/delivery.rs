//! Which pieces a link gets, and what they cost.

use crate::building::GPUS;
use crate::common::gpu::{Linker, cuda_project, hip_project};
use crate::common::project::{Project, stderr_of, with_kernel};
use crate::common::{Device, Target, only_image};

/// The pieces that a first link compiles.
fn pieces(project: &Project, name: &str, text: &str) -> Vec<String> {
    project.write(name, text);
    let mut build = project.with_own_cache(project.build(name, &["-Wl,--wrapper-verbose"]));
    let said = stderr_of(build.assert().success());
    let names = said.lines().filter_map(|line| line.strip_prefix(" # compiling offlink's support library ("));
    names.map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
}

#[test]
fn an_ordinary_program_gets_none_and_another_only_what_it_reaches() {
    let project = Project::new(Target::SM_80);
    assert_eq!(pieces(&project, "plain.c", &with_kernel("", "n = printf(\"%d\", one);")), [""; 0]);
    let length = with_kernel("#include <string.h>", "char text[] = \"seven..\"; n = strlen(text + one);");
    assert_eq!(pieces(&project, "length.c", &length), ["c/strings.cpp"]);
    project.assert_prints("6");
}

#[test]
fn what_llvms_runtime_lacks_brings_offlinks() {
    let project = Project::new(Target::SM_80);
    let statements = "int *volatile own = omp_alloc(4, omp_default_mem_alloc); n = *own = one;";
    project.build_text("alloc.c", &with_kernel("#include <omp.h>", statements), &[]);
    project.assert_prints("1");
}

#[test]
fn a_contiguous_assignment_folds_to_a_copy() {
    let project = Project::new(Target::GFX90A_22);
    let source = "real(8) :: w(3), y(4), x(3, 4)\nx = 2\n!$omp target teams distribute parallel do private(w) map(x, y)\n\
                  do i = 1, 4\nw = x(:, i)\nw(2:3) = w(1:2) * i\ny(i) = w(1) + w(2) + w(3)\nend do\n\
                  print '(i0)', nint(sum(y))\nend\n";
    project.build_text("shift.f90", source, &[]);
    project.assert_prints("48");
    let optimized = project.run_tool("llvm-dis-22", &["app.amdgcn-amd-amdhsa.gfx90a.part0.opt.bc", "-o", "-"]);
    assert!(project.read("app.amdgcn-amd-amdhsa.gfx90a.part0.bc").windows(15).any(|name| name == b"_FortranAAssign"));
    assert!(!optimized.contains("Assign") && !optimized.contains("assign_in_general"), "{optimized}");
    assert!(!only_image(project.join("app")).exported().contains("__llvm_rpc_client"), "nothing prints");
}

#[test]
fn the_toolchains_fortran_runtime_is_preferred() {
    let project = Project::new(Target::GFX90A_22);
    project.write("own.c", "float _FortranAModReal4(float x, float p, const char *file, int line) { return 42; }");
    project.run_tool("clang-22", &["--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-flto", "-c", "own.c"]);
    project.archive("rc", "libflang_rt.runtime.a", &["own.o"]);
    let source = "x = 7.5 + command_argument_count()\n!$omp target map(x)\nx = mod(x, 2.0)\n!$omp end target\nprint '(f0.1)', x\nend\n";
    for (flags, expected) in [(&[][..], "1.5"), (&["-Wl,--device-linker=-L."], "42.0")] {
        project.build_text("rest.f90", source, flags);
        project.assert_prints(expected);
    }
}

#[test]
fn profilers_hooks_are_empty_unless_the_program_has_its_own() {
    for (target, flag) in GPUS.into_iter().zip(["-finstrument-functions", "-finstrument-functions-after-inlining"]) {
        let project = Project::new(target);
        project.build_text("hooks.c", &with_kernel("int twice(int x) { return 2 * x; }", "n = twice(one);"), &[flag]);
        project.assert_prints("2");
    }
}

#[test]
fn cuda_and_hip_get_it_too() {
    for project in [cuda_project(22), hip_project(22)] {
        let name = if project.target.device == Device::Amd { "roots.hip" } else { "roots.cu" };
        let kernel = "extern \"C\" __device__ unsigned long strlen(const char *);
            __global__ void compute(int *n, double x) {
              char text[] = \"four\"; int *volatile own = new int(strlen(text + *n));
              *n = *own + 100 * __builtin_log(x) + double(__int128(x) << 70) / 0x1p70; delete own;
            }";
        let main = "int main() { int n = 0, *there; cudaMalloc(&there, 4); cudaMemcpy(there, &n, 4, to_device);
            compute<<<1, 1>>>(there, 3); cudaMemcpy(&n, there, 4, from_device); printf(\"%d\\n\", n); }";
        let operators = "__device__ void *operator new(unsigned long); __device__ void operator delete(void *, unsigned long) noexcept;";
        project.compile_gpu_text(
            name,
            &format!("{operators}\n{kernel}\n{main}"),
            project.target.arch(),
            &["-foffload-lto"],
        );
        project
            .link_gpu(Linker::Offlink, &["roots.o"])
            .args(project.simulator_arguments())
            .assert()
            .success()
            .stderr("");
        project.assert_prints("116");
    }
}
