//! The stock flags that replace a step of the device link, or add to its inputs.

use crate::common::gpu::{Linker, cuda_project, hip_project};
use crate::common::project::{MAIN, Project, kernel, on_device};
use crate::common::{Language, Target, cuda, only_image, stdout_of};
use predicates::str::contains;

#[test]
fn libomptarget_compiles_and_runs_embedded_bitcode() {
    let project = Project::new(Target::SM_80_22);
    // Debian's libomptarget registers no back end for its JIT.
    let start = |name| format!("void LLVMInitializeNVPTX{name}(void);\nLLVMInitializeNVPTX{name}();\n");
    let starts = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"].map(start).concat();
    project.compile_host("main.c", &format!("{MAIN}__attribute__((constructor)) void start(void) {{\n{starts}}}"), &[]);
    let kernels = kernel("first", "(state += 20)") + &kernel("second", "state + 2");
    let answer = "int answer(void) { int one = first(); return one + second(); }";
    project.compile("answer.c", &(on_device("static int state;") + &kernels + answer));
    // The JIT's link must not take the machine code that the first link leaves in the cache.
    for flags in [&[][..], &["-fopenmp-target-jit"]] {
        project
            .cached_link(&["main.o", "answer.o", "-l:libLLVM.so.22.1", "-Wl,--partition=kernel"])
            .args(flags)
            .assert()
            .success()
            .stderr("");
    }
    assert!(only_image(project.join("app")).bytes.starts_with(b"BC"));

    // Keeps what the JIT compiles, under the names that the simulator looks for.
    let ptxas = format!(
        "{} \"$@\" || exit\nfor word; do\n  case $word in *.s) cp \"$word\" jit.part0.ptx ;; *.cubin) cp \"$word\" jit.img ;; esac\ndone",
        cuda().join("bin/ptxas").display()
    );
    project.write_script("bin/ptxas", &ptxas);
    let mut run = project.target.run(project.path(), "app");
    run.env("PATH", format!("{}:/usr/bin:/bin", project.join("bin").display())).assert().success().stdout("42\n");
}

#[test]
fn embedded_bitcode_exports_what_the_stock_wrappers_does() {
    let project = Project::with_answer(Target::GFX90A);
    let stock = project.target.stock_link(project.path(), Language::C);
    let [stock, ours] = [stock, project.link(&[])].map(|mut link| {
        link.args(["main.o", "answer.o", "-fopenmp-target-jit", "-o", "app"]).assert().success();
        project.write("image.bc", only_image(project.join("app")).bytes);
        let kind = project.run_tool("llvm-objdump-19", &["--offloading", "app"]).contains("llvm ir");
        (kind, project.run_tool("llvm-nm-19", &["--extern-only", "--just-symbol-name", "image.bc"]))
    });
    assert!(ours.0 && ours.1.contains("_answer_l"), "{ours:?}");
    assert_eq!(ours, stock);
}

#[test]
fn embedding_refuses_what_cannot_be_compiled_later() {
    let project = Project::with_answer(Target::SM_80);
    project.target.compile_ready_made(project.path(), "answer.c", &[]);
    let mut link = project.link(&["main.o", "answer.o", "-fopenmp-target-jit"]);
    project.assert_fails(&mut link, &["compile answer.o with -fopenmp-target-jit"]);

    let project = hip_project(22);
    project.compile_gpu(&["limit.cu"], "gfx90a", &[]);
    let mut link = project.link_gpu(Linker::Offlink, &["-shared", "limit.o", "-Wl,--embed-bitcode"]);
    project.assert_fails(&mut link, &["leave out --embed-bitcode"]);
}

#[test]
fn an_overriding_image_replaces_the_device_link() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_links(&["main.o", "answer.o"], "42");
    project.write("first.img", only_image(project.join("app")).bytes);
    project.compile("answer.c", &kernel("answer", "1"));
    project.assert_links(&["main.o", "answer.o", "-Wl,--override-image=openmp=first.img"], "42");
    for (value, complaint) in [("first.img", "LANGUAGE=FILE"), ("hip=first.img", "HIP"), ("openmp=answer.c", "damaged")]
    {
        let mut link = project.link(&["main.o", "answer.o", &format!("-Wl,--override-image={value}")]);
        project.assert_fails(&mut link, &[value, complaint]);
    }
}

#[test]
fn an_overriding_gpu_image_names_its_own_target() {
    let project = hip_project(22);
    project.compile_gpu(&["limit.cu"], "gfx908:xnack-", &[]);
    project.link_gpu(Linker::Offlink, &["-shared", "limit.o", "-Wl,--save-temps"]).assert().success();
    project.compile_gpu(&["limit.cu"], "gfx90a", &[]);
    project.write("main.c", "int main(void) {}");
    let flag = "-Wl,--override-image=hip=app.amdgcn-amd-amdhsa.gfx908_xnack-.img";
    project.registration(Linker::Offlink, &["limit.o", flag, "-xc", "main.c", "-xnone"]);
    assert_eq!(Vec::from_iter(project.registered_images().into_keys()), ["hip-amdgcn-amd-amdhsa--gfx908:xnack-"]);
}

#[test]
fn bitcode_that_a_flag_names_is_linked_for_its_target() {
    let project = Project::new(Target::SM_80);
    project.compile_host("main.c", &format!("{MAIN}int six(void) {{ return 0; }}"), &[]);
    project.compile("answer.c", &(on_device("int six(void);") + &kernel("answer", "7 * six()")));
    project.write_nvptx_bitcode("six", "@visible = addrspace(1) global i32 0\ndefine i32 @six() {\n ret i32 6\n}");
    let triple = project.target.triple();
    let elsewhere = format!("-Wl,--bitcode-library=openmp-{triple}-sm_90=six.bc");
    for (flag, is_exported) in
        [(format!("bitcode-library=openmp-{triple}-sm_80"), true), (format!("builtin-bitcode={triple}"), false)]
    {
        let mut link = project.link(&["main.o", "answer.o", &format!("-Wl,--save-temps,--{flag}=six.bc"), &elsewhere]);
        link.assert().success().stderr(contains("sm_90=six.bc is for none of this link's targets"));
        assert_eq!(stdout_of(&mut project.target.run(project.path(), "app")), "42\n");
        assert_eq!(only_image(project.join("app")).exported().contains("visible"), is_exported);
    }
}

#[test]
fn options_that_change_symbol_resolution_go_to_the_stock_wrapper() {
    let project = hip_project(22);
    project.compile_gpu(&["limit.cu"], "gfx90a", &[]);
    let mut link = project.link_gpu(Linker::Offlink, &["-shared", "limit.o", "-Xoffload-linker", "--wrap=f"]);
    link.assert().success().stderr(contains("does not implement the device linker option --wrap=f"));
}

#[test]
fn nvccs_libraries_and_the_nvlink_wrappers_options_are_honoured() {
    let project = cuda_project(22);
    let kernel = "extern \"C\" __device__ int cudaGetDevice(int *);\n__global__ void ask(int *n) { cudaGetDevice(n); }";
    project.compile_gpu_text("ask.cu", kernel, "sm_80", &["-foffload-lto"]);
    project.write_script("own/ptxas", &format!("echo own ptxas; exec {}/bin/ptxas \"$@\"", cuda().display()));
    let folder = format!("-L{}/lib", cuda().display());
    let mut link = project.link_gpu(Linker::Offlink, &["-shared", "ask.o"]);
    link.args(
        [&folder, "-lcudadevrt", "--ptxas-path=own", "-Xptxas", "-v"]
            .iter()
            .flat_map(|word| ["-Xoffload-linker", word]),
    );
    link.assert().success().stderr(contains("own ptxas\nptxas info"));
}
