//! Device code is found wherever the host linker finds its host code.

use crate::common::project::{MAIN, Project, kernel, on_device};
use crate::common::{Target, images, only_image};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

fn project() -> Project {
    Project::with_answer(Target::CPU_22)
}

#[test]
fn archives_are_found_in_every_spelling() {
    let project = project();
    project.write("lib/empty", "");
    project.archive("rc", "lib/libanswer.a", &["answer.o"]);
    project.archive("rcT", "lib/libthin.a", &["answer.o"]);
    for line in [
        "lib/libanswer.a",
        "-Llib -lanswer",
        "-lanswer -lanswer -Llib lib/libanswer.a",
        "-Wl,--library-path,lib,--library=answer",
        "-Wl,-L,lib,-l,:libanswer.a",
        "-Llib -lthin",
        "-Wl,--whole-archive lib/libanswer.a -Wl,--no-whole-archive",
        "-Wl,--start-lib answer.o -Wl,--end-lib",
    ] {
        project.assert_links(&[vec!["main.o"], line.split(' ').collect()].concat(), "42");
    }
}

#[test]
fn bstatic_picks_the_archive_beside_a_shared_library() {
    let project = project();
    project.archive("rc", "libanswer.a", &["answer.o"]);
    project.compile_host("other.c", "int answer(void) { return 1; }", &["-fPIC"]);
    project.run_tool("clang-22", &["-shared", "other.o", "-o", "libanswer.so"]);
    project.assert_links(&["main.o", "-L.", "-Wl,-Bstatic", "-lanswer", "-Wl,-Bdynamic"], "42");
    project.assert_links(&["main.o", "-L.", "-lanswer", "libanswer.a", "-Wl,-rpath,$ORIGIN"], "1");
    assert!(images(project.join("app")).is_empty());
}

#[test]
fn a_member_is_linked_only_if_the_host_or_the_device_needs_it() {
    let project = Project::with_main(Target::CPU_22);
    let call =
        "int device_only(void);\nstatic int six(void) {\n#if ON_DEVICE\nreturn device_only();\n#endif\nreturn 0;\n}";
    let source = on_device(call) + &kernel("answer", "7 * six()");
    project.compile_for(project.target, "answer.c", &source, &["-Xarch_device", "-DON_DEVICE"]);
    project.compile("needed.c", &on_device("int device_only(void) { return 6; }"));
    project.compile("unused.c", &(on_device("int nowhere(void);") + &kernel("unused", "nowhere()")));
    project.compile("asked.c", &kernel("asked", "1"));
    project.archive("rc", "liball.a", &["unused.o", "needed.o", "answer.o", "asked.o"]);
    let has_asked = || only_image(project.join("app")).exported().iter().any(|name| name.contains("asked"));
    project.assert_links(&["main.o", "liball.a"], "42");
    assert!(!has_asked());
    project.assert_links(&["main.o", "liball.a", "-Wl,-u,asked"], "42");
    assert!(has_asked());
}

#[test]
fn each_host_linkers_choice_of_member_is_followed() {
    let project = Project::with_main(Target::CPU_22);
    project.compile_host("middle.c", "int pick(void);\nint answer(void) { return pick(); }", &[]);
    project.compile("early.c", &kernel("pick", "1"));
    project.compile("late.c", &kernel("pick", "2"));
    for name in ["early", "middle", "late"] {
        project.archive("rc", &format!("{name}.a"), &[&format!("{name}.o")]);
    }
    let line = ["main.o", "early.a", "middle.a", "late.a"];
    project.assert_links(&line, "1");
    project.assert_links(&[&line[..], &["-fuse-ld=gold"]].concat(), "2");
    project.assert_links(&["-fuse-ld=bfd", "main.o", "-Wl,-(", "early.a", "middle.a", "-Wl,-)", "late.a"], "1");
}

#[test]
fn linker_scripts_are_followed() {
    let project = project();
    project.write("lib/libouter.so", "/* for -louter */\r\nSEARCH_DIR(\"deep er\")\r\nINPUT(inner.ld)\r\n");
    project.write("lib/inner.ld", "GROUP ( AS_NEEDED ( -lm ) -lanswer )");
    project.write("deep er/empty", "");
    project.archive("rc", "deep er/libanswer.a", &["answer.o"]);
    project.assert_links(&["main.o", "-Llib", "-louter"], "42");
}

#[test]
fn a_comma_may_be_part_of_a_name_in_a_linker_script() {
    let project = project();
    fs::rename(project.join("answer.o"), project.join("answer,v2.o")).unwrap();
    project.write("all.ld", "INPUT(main.o , answer,v2.o)");
    for linker in ["-fuse-ld=bfd", "-fuse-ld=gold"] {
        project.assert_links(&["-Wl,all.ld", linker], "42");
    }
}

#[test]
fn response_files_nest_and_quote() {
    let project = project();
    fs::rename(project.join("answer.o"), project.join("the 'an\"swer.o")).unwrap();
    project.write("outer.rsp", "\u{feff}main.o\r\n@inner.rsp\r\n");
    project.write("inner.rsp", r#"--opt-level O1 "the 'an\"swer.o""#);
    project.assert_links(&["-Wl,@outer.rsp"], "42");
}

#[test]
fn a_line_too_long_for_the_system_reaches_the_host_linker() {
    let project = project();
    project.write("long.rsp", format!("--trace-symbol={}\n", "x".repeat(200_000)).repeat(2));
    project.assert_links(&["main.o", "answer.o", "-Wl,@long.rsp"], "42");
}

#[test]
fn any_path_works() {
    for target in [Target::CPU_22, Target::SM_80] {
        let project = Project::with_answer(target);
        let odd = project.join(OsStr::from_bytes(b"a \"b\", $c;\xff'd"));
        fs::create_dir(&odd).unwrap();
        fs::rename(project.join("answer.o"), odd.join("answer.o")).unwrap();
        project.link(&["main.o", "-o"]).arg(odd.join("app")).arg(odd.join("answer.o")).assert().success().stderr("");
        let expected = fs::read(odd.join("app")).unwrap();
        project.link(&["main.o"]).arg(odd.join("answer.o")).env("TMPDIR", &odd).assert().success().stderr("");
        assert!(project.read("app") == expected, "the temporary folder changed the {target} program");
        assert_eq!(fs::read_dir(&odd).unwrap().count(), 2);
    }
}

#[test]
fn host_lto_objects_hold_device_code_too() {
    for target in Target::CPUS {
        let project = Project::new(target);
        project.compile_host("main.c", MAIN, &["-flto"]);
        project.compile_for(target, "answer.c", &kernel("answer", "42"), &["-flto"]);
        project.archive("rc", "libanswer.a", &["answer.o"]);
        project.assert_links(&["-flto", "main.o", "libanswer.a"], "42");
    }
}

#[test]
fn an_object_from_gnu_as_holds_device_code_too() {
    let project = project();
    project.compile_for(project.target, "answer.c", &kernel("answer", "42"), &["-fno-integrated-as"]);
    project.assert_links(&["main.o", "answer.o"], "42");
}

#[test]
fn gc_sections_keeps_the_kernels() {
    let project = project();
    for linker in ["-fuse-ld=lld", "-fuse-ld=bfd", "-fuse-ld=gold"] {
        project.assert_links(&["main.o", "answer.o", "-Wl,--gc-sections", linker], "42");
    }
}

#[test]
fn constructors_and_destructors_may_launch_kernels() {
    let project = project();
    let source = "#include <stdio.h>\nint answer(void);\n\
        __attribute__((constructor)) static void first(void) { printf(\"%d \", answer()); }\n\
        static void last(void) { printf(\"%d\\n\", answer()); }\n\
        int atexit(void (*)(void));\nint main(void) { return atexit(last); }";
    project.compile_host("main.c", source, &[]);
    project.assert_links(&["main.o", "answer.o"], "42 42");
}

#[test]
fn shared_libraries_hide_a_member_only_as_they_do_for_the_host_linker() {
    let project = Project::new(Target::CPU_22);
    // glibc has a `step`, for old programs only.
    project.compile_host("main.c", &MAIN.replace("answer", "step"), &[]);
    project.compile("step.c", &kernel("step", "42"));
    project.archive("rc", "libstep.a", &["step.o"]);
    project.compile_host("other.c", "int step(void) { return 1; }", &["-fPIC"]);
    project.run_tool("clang-22", &["-shared", "other.o", "-o", "libother.so"]);
    project.assert_links(&["main.o", "-lc", "libstep.a"], "42");
    project.assert_links(&["-fuse-ld=mold", "main.o", "libstep.a", "./libother.so"], "42");
    project.assert_links(&["-fuse-ld=bfd", "-Wl,--as-needed", "./libother.so", "main.o", "libstep.a"], "42");
}

#[test]
fn a_member_may_define_a_default_version() {
    let project = project();
    project.compile("versioned.c", &kernel("answer_2", "42"));
    project.run_tool("llvm-objcopy-22", &["--redefine-sym=answer_2=answer@@V2", "versioned.o"]);
    project.archive("rc", "libversioned.a", &["versioned.o"]);
    project.assert_links(&["main.o", "libversioned.a"], "42");
}

#[test]
fn a_member_that_the_host_linker_takes_unexpectedly_keeps_its_kernels() {
    for target in Target::CPUS {
        let project = Project::with_answer(target);
        project.compile("real.c", &kernel("real", "42"));
        project.compile("unused.c", &(on_device("int nowhere(void);") + &kernel("unused", "nowhere()")));
        project.compile("other.c", &kernel("other", "1"));
        project.archive("rc", "libreal.a", &["real.o", "unused.o"]);
        project.write("alias.ld", "answer = real;");
        project.assert_links(&["main.o", "alias.ld", "libreal.a", "-s"], "42");
        project.assert_links(&["main.o", "other.o", "-Wl,--defsym=answer=real+0", "libreal.a", "-fuse-ld=bfd"], "42");
    }
}

#[test]
fn host_bitcode_of_an_older_clang_is_no_obstacle() {
    let project = project();
    project.write("old.c", "int old(void) { return 1; }");
    project.run_tool("clang-19", &["-flto", "-c", "old.c"]);
    project.archive("rc", "libanswer.a", &["answer.o"]);
    project.assert_links(&["-flto", "old.o", "main.o", "libanswer.a"], "42");
}
