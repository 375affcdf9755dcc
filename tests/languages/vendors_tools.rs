//! A compiler that has no libLLVM of its own, as vendors build theirs: its `opt` and `clang` compile the parts.

use crate::common::gpu::{APART, DEFAULT_DRIVER, Linker, SHARING, SHARING_PRINTS, hip_project};
use crate::common::project::{Project, stderr_of};
use crate::common::{Target, images, is_wide, rocm_library, shim_dir, stdout_of};
use assert_cmd::Command;
use predicates::str::contains;
use std::fs;
use std::os::unix::fs::symlink;

const PREFIX: &str = "rocm/lib/llvm";

/// The real tools, behind scripts that hide their libLLVM and note each call.
fn install(project: &Project) {
    let (llvm, log) = (project.target.llvm, project.join("calls"));
    for tool in ["clang", "opt", "ld.lld"] {
        let script = format!("echo {tool} \"$@\" >>'{}'\nexec /usr/lib/llvm-{llvm}/bin/{tool} \"$@\"", log.display());
        project.write_script(&format!("{PREFIX}/bin/{tool}"), &script);
    }
    fs::create_dir_all(project.join(format!("{PREFIX}/lib/clang/{llvm}"))).unwrap();
}

fn with_vendor(project: &Project, mut link: Command) -> Command {
    link.env("OFFLINK_LLVM_PREFIX", project.join(PREFIX)).env("XDG_DATA_HOME", project.join("data"));
    project.with_own_cache(link)
}

/// How often a pipeline and the code generator have run since the last time.
fn calls(project: &Project) -> [usize; 2] {
    let log = String::from_utf8(project.read("calls")).unwrap();
    project.write("calls", "");
    ["<O2>", "-cc1 -triple"].map(|sign| log.matches(sign).count())
}

#[test]
fn its_tools_compile_each_part_for_each_device_and_are_in_the_key() {
    let targets = [Target::GFX90A, Target::SM_80_22, Target::CPU_22, Target::GFX1100_22, Target::SM_80, Target::CPU_19];
    for target in targets.into_iter().take(if is_wide() { 6 } else { 3 }) {
        let project = Project::with_answer(target);
        install(&project);
        let link =
            |flags| stderr_of(with_vendor(&project, project.link(&["main.o", "answer.o", flags])).assert().success());
        assert_eq!(link("-Wl,--save-temps"), "");
        project.assert_prints("42");
        assert_eq!(calls(&project), [1, 1], "{target}");
        link("-O2");
        assert_eq!(calls(&project), [0, 0]);
        project.write_script(&format!("{PREFIX}/bin/opt"), &format!("exec opt-{} \"$@\"", target.llvm));
        assert!(link("-Wl,--explain").contains("the compiler's tools changed"));
        link("-Wl,--code-generator=library");
        assert_eq!(calls(&project), [0, 1]);
    }
}

#[test]
fn functions_compiled_apart_by_tools_are_those_of_the_library() {
    let project = hip_project(22);
    project.compile_gpu(&APART, "gfx90a", &[]);
    let [by_library, by_tools] = ["library", "tools"].map(|which| {
        let flags = format!("-Wl,--partition=function,--code-generator={which}");
        project
            .link_gpu(Linker::Offlink, &["apart_main.o", "apart_functions.o", "-lamdhip64", &flags])
            .assert()
            .success()
            .stderr("");
        (
            stdout_of(&mut project.target.run(project.path(), "app")),
            stdout_of(&mut project.offlink(&["inspect", "app"])),
        )
    });
    assert!(by_tools.0.ends_with("done\n"));
    assert_eq!(by_tools, by_library);
    let flags = "-Wl,--code-generator=tools,-Rpass-analysis=kernel-resource-usage,-fsave-optimization-record";
    let said = stderr_of(
        project
            .link_gpu(Linker::Offlink, &["apart_main.o", "apart_functions.o", "-lamdhip64", flags])
            .assert()
            .success(),
    );
    assert!(said.contains("VGPRs") && said.contains("keep no optimization record"), "{said}");
}

#[test]
fn if_its_tools_cannot_read_the_parts_its_own_lld_links() {
    let project = hip_project(22);
    install(&project);
    project.write_script(
        &format!("{PREFIX}/bin/opt"),
        "[ \"$1\" = --version ] || { echo Unknown attribute kind; exit 1; }",
    );
    project.compile_gpu(&SHARING, "gfx90a", &[DEFAULT_DRIVER]);
    let link = project.link_by_default_driver(Linker::Offlink, "gfx90a", &["sharing_main.o", "sharing_other.o"]);
    with_vendor(&project, link).assert().success().stderr(contains("lld does this link, since"));
    project.assert_prints(SHARING_PRINTS);
}

/// Calls offlink as the wrapper of a compiler of that release, whose own wrapper only notes its line.
fn vendors_link(project: &Project, release: &str) -> Command {
    project.write_script("vendor/bin/clang", "exec /usr/lib/llvm-22/bin/clang \"$@\"");
    project.write_script("vendor/bin/clang-linker-wrapper", "echo \"$@\" > handed-over");
    fs::create_dir_all(project.join("vendor/lib/clang").join(release)).unwrap();
    let mut link = project.tool(shim_dir().join("clang-linker-wrapper"));
    link.env("OFFLINK_LLVM_PREFIX", project.join("vendor")).args(["--linker-path=ld.lld-22", "-shared", "-o", "app"]);
    link
}

#[test]
fn a_compiler_without_a_libllvm_borrows_one_or_gets_its_own_wrapper() {
    let project = Project::with_answer(Target::CPU_22);
    project.write("answer.c", "int answer(void) {\n#pragma omp target\n;\nreturn 0; }");
    project.target.compile_ready_made(project.path(), "answer.c", &["-fPIC"]);
    vendors_link(&project, "22").arg("answer.o").assert().success().stderr("");
    assert_eq!(images(project.join("app")).len(), 1);

    project.write("comment", "Vendor clang version 99.0.0\0");
    project.run_tool("llvm-objcopy-22", &["--update-section=.comment=comment", "answer.o"]);
    let said = stderr_of(vendors_link(&project, "99").args(["answer.o", "--threads=1"]).assert().success());
    assert!(said.lines().count() == 1 && said.contains("does this link, since offlink has no libLLVM"), "{said}");
    let line = String::from_utf8(project.read("handed-over")).unwrap();
    assert!(line.contains("-shared -o app answer.o") && !line.contains("--threads"), "{line}");
}

#[test]
fn doctor_gives_the_command_for_amds_library() {
    let project = hip_project(22);
    project.write("rocm/.info/version", "9.1.2-345\n");
    let prefix = project.join(PREFIX);
    project.write_script(
        &format!("{PREFIX}/bin/clang"),
        &format!("echo AMD clang version 99.0.0git; echo InstalledDir: {}/bin", prefix.display()),
    );
    fs::create_dir_all(prefix.join("lib/clang/99")).unwrap();
    let mut doctor = with_vendor(&project, project.offlink(&["doctor", "--json", &format!("{PREFIX}/bin/clang")]));
    doctor.assert().success().stdout(contains("data/offlink/rocm-llvm/9.1.2 'rocm-llvm-python==9.1.2.*'"));
}

/// Rewrites bitcode as AMD's snapshot of LLVM writes it, through text that both read.
const REWRITE: &str = "\
import ctypes, sys
llvm, pointer = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p
llvm.LLVMContextCreate.restype = pointer
text, module, message = pointer(), pointer(), ctypes.c_char_p()
llvm.LLVMCreateMemoryBufferWithContentsOfFile(sys.argv[2].encode(), ctypes.byref(text), ctypes.byref(message))
failed = llvm.LLVMParseIRInContext(pointer(llvm.LLVMContextCreate()), text, ctypes.byref(module), ctypes.byref(message))
sys.exit(message.value if failed else llvm.LLVMWriteBitcodeToFile(module, sys.argv[3].encode()))
";

/// The tests cannot install ROCm's compiler, so the release nearest to each snapshot stands in for its tools.
#[test]
#[ignore = "needs scripts/setup --wide"]
fn amds_libllvm_splits_the_code_and_compiles_it_if_it_has_a_back_end() {
    for (rocm, llvm, generators) in [("6.4.3", 19, &["auto"][..]), ("7.2.2", 22, &["auto", "library"])] {
        let (old, project) = (hip_project(19), hip_project(llvm));
        install(&project);
        project.write("rocm/.info/version", rocm);
        // That snapshot cannot read what the opt of 22.1 writes, so it optimizes by itself.
        if llvm == 22 {
            fs::remove_file(project.join(PREFIX).join("bin/opt")).unwrap();
        }
        fs::create_dir_all(project.join("data/offlink/rocm-llvm")).unwrap();
        symlink(rocm_library(rocm), project.join("data/offlink/rocm-llvm").join(rocm)).unwrap();
        let library = rocm_library(rocm).join("rocm/llvm/librocmllvm.so");

        old.compile_gpu(&APART, "gfx90a", &[DEFAULT_DRIVER]);
        for name in ["apart_main", "apart_functions"] {
            let (object, section) =
                (format!("{name}.o"), "__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a=code.bc");
            old.run_tool("llvm-objcopy-22", &["--dump-section", section, &object]);
            old.run_tool("llvm-dis-19", &["code.bc"]);
            old.tool("python3").args(["-c", REWRITE]).arg(&library).args(["code.ll", "code.bc"]).assert().success();
            old.tool("llvm-objcopy-22")
                .args(["--update-section", section, &object])
                .arg(project.join(&object))
                .assert()
                .success();
        }
        let link = |project: &Project, linker, flags: &str| {
            let objects = ["apart_main.o", "apart_functions.o"];
            let mut link = with_vendor(project, project.link_by_default_driver(linker, "gfx90a", &objects));
            link.args(
                (linker == Linker::Offlink)
                    .then_some(["-Xoffload-linker", "--lto-newpm-passes=default-post-link<O2>"])
                    .iter()
                    .flatten(),
            );
            let pipeline = stdout_of(link.env("OFFLINK_FLAGS", flags));
            (pipeline, stdout_of(&mut project.target.run(project.path(), "app")))
        };
        // With lld 19, one of the kernels lacks shared memory.
        let reference = hip_project(22);
        reference.compile_gpu(&APART, "gfx90a", &[DEFAULT_DRIVER]);
        let expected = link(&reference, Linker::Stock, "").1;
        for generator in generators {
            let (pipeline, printed) = link(
                &project,
                Linker::Offlink,
                &format!("--partition=function --print-pipeline --code-generator={generator}"),
            );
            assert_eq!(printed, expected, "{rocm} with {generator}");
            assert_eq!(pipeline.contains("default-post-link<O2>"), llvm == 22);
            assert_eq!(calls(&project)[1] > 9, *generator == "auto");
        }
    }

    let project = Project::with_answer(Target::GFX90A_22);
    let mut link = project.link(&["main.o", "answer.o"]);
    link.env("OFFLINK_LIBLLVM", rocm_library("7.2.2").join("rocm/llvm/librocmllvm.so"));
    project.assert_fails(&mut link, &["answer.o", "newer than this library (22.0.0)"]);
}
