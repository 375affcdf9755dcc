//! Each failure names its cause and leaves nothing behind.

use crate::common::project::{OBJECTS, Project, kernel, on_device, stderr_of};
use crate::common::{Target, openmp_19};

/// `offlink link`, with the OpenMP libraries named by path so that no `-L` leads to a device runtime.
fn direct(project: &Project, arguments: &[&str]) -> assert_cmd::Command {
    let mut link = project.offlink(&["link", "-o", "app", "main.o"]);
    link.args(arguments).args(["libomp.so", "libomptarget.so"].map(|name| openmp_19().join(name)));
    link
}

/// A CUDA toolkit whose ptxas is a shell script.
fn link_with_ptxas(project: &Project, script: &str) -> assert_cmd::Command {
    project.write_toolkit(script);
    direct(project, &["answer.o", "--cuda-path=cuda", &format!("-L{}", openmp_19().display())])
}

#[test]
fn an_undefined_symbol_is_named_with_its_target_and_files() {
    for target in Target::ALL {
        let project = Project::with_main(target);
        project
            .compile("answer.cpp", &(on_device("namespace ns { int lost(int); }") + &kernel("answer", "ns::lost(1)")));
        project.compile("other.cpp", &(on_device("namespace ns { int lost(int); }") + &kernel("other", "ns::lost(2)")));
        project.archive("rc", "libother.a", &["other.o"]);
        let mut link = project.link(&["main.o", "answer.o", "libother.a", "-Wl,-u,_Z5otherv"]);
        let device = if target.arch().is_empty() { target.triple() } else { target.arch().into() };
        project
            .assert_fails(&mut link, &["undefined", &device, "ns::lost(int), used in answer.o, libother.a(other.o)"]);
    }
}

#[test]
fn an_undefined_symbol_of_ready_made_code_or_a_variable_is_named_too() {
    for (target, linker) in [(Target::SM_80, "lld"), (Target::CPU_22, "bfd"), (Target::CPU_22, "gold")] {
        let project = Project::new(target);
        project.write("answer.c", on_device("extern int lost;") + &kernel("answer", "lost"));
        target.compile_ready_made(project.path(), "answer.c", &[]);
        project
            .assert_fails(&mut project.link(&["answer.o", &format!("-fuse-ld={linker}")]), &["lost, used in answer.o"]);
    }
}

#[test]
fn a_duplicate_symbol_is_named_with_its_target_and_files() {
    for target in [Target::SM_80, Target::GFX90A] {
        let project = Project::with_answer(target);
        for name in ["one.cpp", "two.cpp"] {
            project.compile(name, &on_device("double twice(float x) { return 2 * x; }"));
        }
        let mut link = project.link(&["main.o", "answer.o", "one.o", "two.o"]);
        project.assert_fails(&mut link, &["duplicate", target.arch(), "twice(float), in one.o and in two.o"]);
    }
}

#[test]
fn a_missing_or_wrong_libllvm_says_what_to_install() {
    let project = Project::with_answer(Target::GFX90A);
    project.write("text.so", "not a library");
    for (library, cause) in
        [("/no/libLLVM.so", "is missing"), ("libLLVM.so.22.1", "is LLVM 22"), ("./text.so", "not a usable")]
    {
        let mut link = project.link(&OBJECTS);
        project
            .assert_fails(link.env("OFFLINK_LIBLLVM", library), &["answer.o", "LLVM 19", library, cause, "libllvm19"]);
    }
}

#[test]
fn missing_cuda_tools_say_where_they_were_sought() {
    let project = Project::with_answer(Target::SM_80);
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--cuda-path=/no/cuda"]);
    project.assert_fails(&mut link, &["sm_80", "/no/cuda/bin/ptxas", "install the CUDA toolkit", "--cuda-path"]);
}

#[test]
fn a_ptxas_that_is_too_old_is_named_with_the_way_out() {
    let project = Project::with_answer(Target::SM_80);
    let script =
        "echo \"ptxas x.ptx, line 5; fatal : Unsupported .version 8.5; current version is '7.8'\" >&2; exit 255";
    let words = ["answer line 4", "cuda/bin/ptxas", "Unsupported .version 8.5", "--cuda-path"];
    project.assert_fails(&mut link_with_ptxas(&project, script), &words);
}

#[test]
fn a_missing_device_runtime_says_where_it_was_sought() {
    let project = Project::with_answer(Target::GFX90A);
    let mut link = direct(&project, &["answer.o", "-Lsomewhere", "--device-runtime=toolchain"]);
    link.env("OFFLINK_LIBLLVM", "libLLVM.so.19.1");
    let words = ["gfx90a", "answer.o", "libomptarget.devicertl.a", "somewhere", "libomp-19-dev"];
    project.assert_fails(link.env("OFFLINK_LLVM_PREFIX", project.path()), &words);
}

#[test]
fn a_device_runtime_of_another_release_is_refused() {
    let project = Project::with_answer(Target::GFX90A);
    project.compile_for(Target::GFX90A_22, "answer.c", &kernel("answer", "42"), &[]);
    let mut link = direct(&project, &["answer.o", &format!("-L{}", openmp_19().display())]);
    project.assert_fails(&mut link, &["libomptarget.devicertl.a(", "from LLVM 19", "from LLVM 22"]);
}

#[test]
fn objects_of_different_releases_are_named() {
    let project = Project::with_answer(Target::CPU_22);
    project.compile_for(Target::CPU_19, "old.c", &kernel("old", "1"), &[]);
    project.assert_fails(
        &mut project.link(&["main.o", "answer.o", "old.o"]),
        &["old.o was compiled by LLVM 19 and answer.o by LLVM 22"],
    );
}

#[test]
fn damaged_inputs_are_named() {
    let project = Project::with_answer(Target::CPU_22);
    let object = project.read("answer.o");
    let find = |magic: &[u8]| object.windows(magic.len()).position(|window| window == magic).unwrap();
    let (container, bitcode) = (find(b"\x10\xff\x10\xad"), find(b"BC\xc0\xde"));
    let spoil = |at: usize, length: usize| {
        let mut bytes = object.clone();
        bytes[at..at + length].fill(0xfe);
        bytes
    };
    for damaged in [
        object[..object.len() / 2].to_vec(),
        spoil(container, 4),
        spoil(container + 8, 8),
        spoil(bitcode, 4),
        spoil(bitcode + 32, 400),
    ] {
        project.write("bad.o", &damaged);
        project.assert_fails(&mut project.link(&["main.o", "bad.o"]), &["bad.o", "rebuild it"]);
    }
    project.archive("rc", "whole.a", &["answer.o"]);
    project.write("cut.a", &project.read("whole.a")[..object.len()]);
    project.assert_fails(&mut project.link(&["main.o", "cut.a"]), &["cut.a", "answer.o", "damaged"]);
}

#[test]
fn a_missing_library_or_linker_is_reported_before_compiling() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_fails(
        &mut project.link(&["main.o", "answer.o", "-Lhere", "-lnowhere"]),
        &["cannot find -lnowhere", "here"],
    );
    project.write("here/libnumbered.so.13", "");
    let mut link = project.link(&["main.o", "answer.o", "-Lhere", "-lnumbered"]);
    project.assert_fails(&mut link, &["cannot find -lnumbered", "here/libnumbered.so.13", "give that path"]);
    project.assert_fails(&mut direct(&project, &["answer.o", "--linker-path=no-ld"]), &["no-ld", "--linker-path"]);
}

#[test]
fn a_failing_host_link_fails_the_link() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_fails(&mut project.link(&["answer.o"]), &["undefined symbol: main", "ld.lld failed"]);
}

#[test]
fn an_output_that_is_also_an_input_survives_a_failure() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_refused(&mut direct(&project, &["answer.o", "-lnowhere", "-o", "./answer.o"]), &["-lnowhere"]);
    assert!(project.join("answer.o").exists());
}

#[test]
fn bad_flag_values_name_the_flag_and_what_it_takes() {
    let project = Project::with_answer(Target::CPU_22);
    for (flag, advice) in [
        ("--opt-level=fast", "O0, O1, O2, O3, O4, Os or Oz"),
        ("--partition=", "auto, kernel, function or none"),
        ("--threads=0", "a number from 1"),
        ("--time=yes", "takes no value"),
        ("--linker-path", "a value is missing"),
    ] {
        project.assert_refused(&mut project.offlink(&["link", "main.o", flag]), &[flag, advice]);
    }
    project.assert_fails(
        &mut project.link(&["main.o", "answer.o", "-Wl,--offload-opt=-no-such"]),
        &["LLVM refuses", "-no-such"],
    );
}

#[test]
fn files_that_include_themselves_are_refused() {
    let project = Project::new(Target::CPU_22);
    project.write("a.rsp", "@b.rsp");
    project.write("b.rsp", "@a.rsp");
    project.assert_refused(&mut project.offlink(&["link", "@a.rsp"]), &["a.rsp", "includes itself"]);
    project.write("loop.ld", "INPUT(./loop.ld)");
    project.assert_refused(&mut project.offlink(&["link", "loop.ld"]), &["loop.ld", "includes itself"]);
}

#[test]
fn an_unwritable_temporary_folder_is_named() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_fails(project.link(&OBJECTS).env("TMPDIR", "/no/tmp"), &["/no/tmp", "TMPDIR"]);
}

#[test]
fn a_fatal_error_inside_llvm_names_the_kernel() {
    let project = Project::with_answer(Target::SM_80);
    let for_amd = "declare i32 @llvm.amdgcn.workitem.id.x()\n\
        define hidden i32 @get() {\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  ret i32 %id\n}";
    project.write_nvptx_bitcode("get", for_amd);
    project.compile("answer.c", &(on_device("int get(void);") + &kernel("answer", "get()")));
    let mut link = project.link(&["main.o", "answer.o", "-Xoffload-linker", "get.bc"]);
    project.assert_fails(
        &mut link,
        &["LLVM failed while compiling sm_80 part 0 from answer.o (answer line 7)", "no instruction for llvm.amdgcn"],
    );
}

#[test]
fn a_signal_ends_the_tools_and_cleans_up() {
    let project = Project::with_answer(Target::SM_80);
    for signal in ["TERM", "SEGV"] {
        project.write("app", "stale");
        let script = format!("trap 'kill $!; echo > ended; exit 1' TERM; sleep 60 & kill -{signal} $PPID; wait");
        let said = stderr_of(link_with_ptxas(&project, &script).assert().failure());
        assert_eq!(said.contains("link again with OFFLINK_FLAGS=--reproduce=bug.tar"), signal == "SEGV", "{said}");
        project.assert_no_temporaries();
        assert!(!project.join("app").exists());
        project.run_tool("timeout", &["30", "sh", "-c", "until rm ended 2>/dev/null; do sleep 0.1; done"]);
    }
}

#[test]
fn printf_on_amdgcn_needs_offlinks_runtime_or_the_gpu_libc() {
    let project = Project::with_answer(Target::GFX90A);
    project.compile("answer.c", &("#include <stdio.h>\n".to_owned() + &kernel("answer", "printf(\"%d\", 1)")));
    project.assert_links(&OBJECTS, "11");
    project
        .assert_fails(project.link(&OBJECTS).arg("-Wl,--device-runtime=toolchain"), &["rpc_fprintf", "GPU C library"]);
}
