//! Device symbols in the corners of resolution.

use crate::common::project::{Project, kernel, on_device};
use crate::common::{Target, only_image};
use object::{Object, ObjectSymbol};
use predicates::str::contains;

#[test]
fn a_static_does_not_keep_the_name_of_an_exported_variable() {
    let project = Project::with_main(Target::SM_80);
    project.compile("own.c", &(on_device("static int count;") + &kernel("own", "++count")));
    project.compile("answer.c", &(on_device("int count = 41;") + &kernel("answer", "++count")));
    project.assert_links(&["main.o", "own.o", "answer.o", "-Wl,--save-temps"], "42");
    let image = only_image(project.join("app"));
    assert_eq!(image.elf().symbols().filter(|symbol| symbol.name() == Ok("count")).count(), 1);
}

#[test]
fn inline_assembly_may_name_a_variable_in_several_kernels() {
    let project = Project::with_main(Target::SM_80);
    let read = "int half = 21;\nstatic int read(void) {\n int value = 0;\n#ifdef __NVPTX__\n\
        __asm__ volatile(\"ld.global.u32 %0, [half];\" : \"=r\"(value));\n#endif\n return value;\n}";
    let kernels = kernel("one", "read()") + &kernel("two", "read()");
    project.compile("answer.c", &(on_device(read) + &kernels + "int answer(void) { return one() + two(); }"));
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps,--partition=kernel"], "42");
}

#[test]
fn strong_definitions_in_a_comdat_are_no_duplicates() {
    let project = Project::with_main(Target::SM_80);
    project.compile("answer.c", &(on_device("int get(void);") + &kernel("answer", "get()")));
    project.compile_host("get.c", "int get(void) { return 0; }", &[]);
    project.write_nvptx_bitcode("one", "$get = comdat any\ndefine hidden i32 @get() comdat {\n  ret i32 42\n}");
    let twice = ["-Xoffload-linker", "one.bc"].repeat(2);
    project.assert_links(&[&["main.o", "answer.o", "get.o", "-Wl,--save-temps"], &twice[..]].concat(), "42");
}

#[test]
fn an_override_that_stays_in_its_archive_is_pointed_out() {
    let project = Project::with_main(Target::CPU_22);
    let default = on_device("__attribute__((weak)) int hook(void) { return 1; }");
    project.compile("answer.c", &(default + &kernel("answer", "hook()")));
    project.compile("hook.c", &on_device("int hook(void) { return 2; }"));
    project.archive("rc", "libhook.a", &["hook.o"]);
    project.link(&["main.o", "answer.o", "libhook.a"]).assert().success().stderr(contains("libhook.a(hook.o)"));
    project.assert_prints("1");
    project.assert_links(&["main.o", "answer.o", "-Wl,--whole-archive", "libhook.a", "-Wl,--no-whole-archive"], "2");
}

#[test]
fn the_device_linkers_u_takes_a_member_and_keeps_its_symbol() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.compile("spare.c", &on_device("int spare(int x) { return x + 1; }"));
    project.archive("rc", "libspare.a", &["spare.o"]);
    for (flag, is_kept) in [("-Wl,--device-linker=-L.", false), ("-Wl,--device-linker=-u,--device-linker=spare", true)]
    {
        project.assert_links(&["main.o", "answer.o", "-Wl,--device-linker=libspare.a", flag], "42");
        assert_eq!(only_image(project.join("app")).elf().symbol_by_name("spare").is_some(), is_kept);
    }
}
