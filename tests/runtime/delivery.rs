//! Which runtime a link gets, and how offlink's own is compiled and kept.

use crate::common::project::{Project, kernel, on_device, stderr_of};
use crate::common::{Language, Target, only_image, openmp_19, shim_dir};
use predicates::str::contains;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, thread};

const BUNDLED: &str = "uses offlink's OpenMP device runtime";
const COMPILING: &str = "compiling offlink's OpenMP device runtime";

fn verbose_link(project: &Project, flags: &[&str]) -> String {
    let mut link = project.cached_link(&["main.o", "answer.o", "-Wl,--wrapper-verbose,--save-temps"]);
    stderr_of(link.args(flags).assert().success())
}

#[test]
fn the_toolchains_runtime_is_preferred_and_the_flag_chooses() {
    let project = Project::with_answer(Target::SM_80);
    fs::copy(openmp_19().join("libomptarget.devicertl.a"), project.join("mine.a")).unwrap();
    for (choice, said) in [
        ("auto", "libomptarget.devicertl.a("),
        ("toolchain", "libomptarget.devicertl.a("),
        ("bundled", BUNDLED),
        ("mine.a", "uses mine.a("),
    ] {
        let log = verbose_link(&project, &[&format!("-Wl,--device-runtime={choice}")]);
        let uses: Vec<_> = log.lines().filter(|line| line.starts_with(" # sm_80 uses")).collect();
        assert!(uses.len() == 1 && uses[0].contains(said), "{choice}: {log}");
        project.assert_prints("42");
    }
    project.assert_fails(&mut project.link(&["main.o", "answer.o", "-Wl,--device-runtime=bundeld"]), &["bundeld"]);
}

#[test]
fn of_the_support_library_only_realloc_displaces_the_toolchains_runtime() {
    let atomic = "({ struct { int all[8]; } put = {{42}}, place; __atomic_store(&place, &put, 5); place.all[0]; })";
    let grown = "({ int *block = malloc(4); *block = 42; *(volatile int *)realloc(block, 400); })";
    for target in [Target::SM_80, Target::GFX90A] {
        let project = Project::with_main(target);
        for (value, said) in [(atomic, "libomptarget.devicertl.a("), (grown, BUNDLED)] {
            let source = "#include <stdlib.h>\n".to_owned() + &kernel("answer", value);
            project.compile_for(target, "answer.c", &source, &["-Wno-atomic-alignment"]);
            let log = verbose_link(&project, &["-latomic"]);
            assert!(log.lines().any(|line| line.contains(" uses ") && line.contains(said)), "{target}: {log}");
            project.assert_prints("42");
        }
    }
}

#[test]
fn builtin_bitcode_that_calls_realloc_gets_offlinks_runtime() {
    let project = Project::with_main(Target::SM_80);
    project.compile("answer.c", &(on_device("int *grown(void);") + &kernel("answer", "*grown()")));
    project.compile_host("host.c", "int *grown(void) { return 0; }", &[]);
    let grown = "declare ptr @malloc(i64)\ndeclare ptr @realloc(ptr, i64)\n\
        define ptr @grown() {\n %old = call ptr @malloc(i64 4)\n store i32 42, ptr %old\n\
        %new = call ptr @realloc(ptr %old, i64 400)\n ret ptr %new\n}";
    project.write_nvptx_bitcode("grown", grown);
    let log =
        verbose_link(&project, &["host.o", &format!("-Wl,--builtin-bitcode={}=grown.bc", project.target.triple())]);
    assert!(log.contains(BUNDLED), "{log}");
    project.assert_prints("42");
}

#[test]
fn clang_19_without_its_runtime_gets_offlinks() {
    let project = Project::with_answer(Target::SM_80);
    // An installation of its own, since the machine's may have the runtime. clang goes by where its file lies.
    ["llvm/bin", "llvm/lib"].iter().for_each(|folder| fs::create_dir_all(project.join(folder)).unwrap());
    project.run_tool("cp", &["/usr/lib/llvm-19/bin/clang", "llvm/bin"]);
    for name in ["bin/ld.lld", "lib/clang"] {
        symlink(Path::new("/usr/lib/llvm-19").join(name), project.join("llvm").join(name)).unwrap();
    }
    for name in ["libomp.so", "libomptarget.so"] {
        symlink(openmp_19().join(name), project.join("llvm/lib").join(name)).unwrap();
    }
    let mut link = project.tool(project.join("llvm/bin/clang"));
    link.arg("-fopenmp").args(project.target.device_flags()).arg("-B").arg(shim_dir());
    link.args(["-fuse-ld=lld", "main.o", "answer.o", "-o", "app", "-Wl,--wrapper-verbose,--save-temps"]);
    link.assert().success().stderr(contains(BUNDLED));
    project.assert_prints("42");

    let runtime = "libomptarget.devicertl.a";
    symlink(openmp_19().join(runtime), project.join("llvm/lib").join(runtime)).unwrap();
    link.assert().success().stderr(contains(format!("llvm/lib/{runtime}(")));
}

#[test]
fn it_is_compiled_once_and_again_if_damaged() {
    let project = Project::with_answer(Target::GFX90A_22);
    assert!(verbose_link(&project, &[]).contains(COMPILING));
    let first = project.read("app");
    assert!(!verbose_link(&project, &[]).contains(COMPILING));
    let kept = fs::read_dir(project.join("cache/runtime")).unwrap().next().unwrap().unwrap().path();
    fs::write(&kept, &fs::read(&kept).unwrap()[..1000]).unwrap();
    assert!(verbose_link(&project, &[]).contains(COMPILING));
    assert!(project.read("app") == first);
}

#[test]
fn many_links_may_start_at_once_and_the_folder_need_not_be_writable() {
    let project = Project::with_answer(Target::GFX90A_22);
    thread::scope(|scope| {
        for output in ["one", "two", "three"] {
            let mut link = project.cached_link(&["main.o", "answer.o", "-o", output]);
            scope.spawn(move || _ = link.assert().success().stderr(""));
        }
    });
    assert_eq!(fs::read_dir(project.join("cache/runtime")).unwrap().count(), 1);
    // Not even root can write below a file.
    fs::remove_dir_all(project.join("cache/runtime")).unwrap();
    project.write("cache/runtime", "");
    project.cached_link(&["main.o", "answer.o"]).assert().success().stderr("");
    assert!(["one", "two", "three"].iter().all(|output| project.read(output) == project.read("app")));
    project.assert_prints("42");
}

#[test]
fn library_path_lets_nvidia_code_compile_to_cubins() {
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22] {
        let project = Project::with_main(target);
        project.write("answer.c", kernel("answer", "42"));
        let mut compile = target.clang(project.path(), Language::C);
        compile.args(target.device_flags()).args(["-O2", "-Werror", "-save-temps", "-c", "answer.c"]);
        compile.env("LIBRARY_PATH", shim_dir()).assert().success();
        project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps"], "42");
    }
}

#[test]
fn on_amd_math_gets_its_library() {
    let project = Project::with_answer(Target::GFX90A_22);
    let source = "#include <math.h>\n".to_owned() + &kernel("answer", "0.5 + cbrt(74088 + omp_get_team_num())");
    project.compile("answer.c", &source);
    project.assert_links(&["main.o", "answer.o", "-lm"], "42");
}

#[test]
fn on_amd_only_an_image_that_prints_has_libomptarget_listen() {
    let project = Project::with_answer(Target::GFX90A_22);
    for (value, printed, listens) in [("42", "42", false), ("puts(\"hello\") > 0", "hello\n1", true)] {
        project.compile("answer.c", &("#include <stdio.h>\n".to_owned() + &kernel("answer", value)));
        project.assert_links(&["main.o", "answer.o"], printed);
        assert_eq!(only_image(project.join("app")).exported().contains("__llvm_rpc_client"), listens);
    }
}

#[test]
fn on_amd_a_lock_gets_a_warning_where_lanes_cannot_take_turns() {
    let project = Project::with_answer(Target::GFX90A_22);
    for between in [
        "_Pragma(\"omp barrier\")",
        "call();",
        "if (call) return;",
        "\n#ifdef __AMDGCN__\n*(volatile int *)call = __builtin_amdgcn_readfirstlane(omp_get_thread_num());\n#endif\n",
    ] {
        let hold = format!(
            "void hold(omp_lock_t *lock, void (*call)(void)) {{ omp_set_lock(lock); {between} omp_unset_lock(lock); }}"
        );
        let start = "void start(omp_lock_t *lock) {\n#pragma omp target parallel\nhold(lock, *(void **)lock);\n}";
        project.compile("lock.c", &format!("#include <omp.h>\n{}{start}", on_device(&hold)));
        let mut link = project.link(&["main.o", "answer.o", "lock.o"]);
        link.assert().success().stderr(contains("threads of one wave hang if they wait for the same lock in"));
    }
}

#[test]
fn a_library_member_beats_the_runtimes_c_functions() {
    let project = Project::with_main(Target::SM_80_22);
    let source = on_device("unsigned long strlen(const char *); char text[4];") + &kernel("answer", "strlen(text)");
    project.compile("answer.c", &source);
    project.write("own.c", "unsigned long strlen(const char *text) { return 42; }");
    project.run_tool("clang-22", &["--target=nvptx64-nvidia-cuda", "-nogpulib", "-flto", "-c", "own.c"]);
    project.archive("rc", "libc.a", &["own.o"]);
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps"], "0");
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps", "-Xoffload-linker", "libc.a"], "42");
}
