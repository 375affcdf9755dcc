//! `-r` through the compiler driver: the object registers its own images, whoever links it next.

use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, RELEASES, hip_project};
use crate::common::project::{Project, kernel};
use crate::common::{Language, Target, only_image, stdout_of};

/// With the outputs of two `-r` links, `sealed1.o` and `sealed2.o`, whose kernels give 30 and 10.
fn with_sealed_objects(target: Target) -> Project {
    let project = Project::with_main(target);
    for (number, value) in [(1, "30"), (2, "10")] {
        project.compile(&format!("unit{number}.c"), &kernel(&format!("unit{number}"), value));
        let linker = ["-fuse-ld=bfd", "-fuse-ld=lld"][number - 1];
        let line = ["-r", &format!("unit{number}.o"), "-o", &format!("sealed{number}.o"), linker, "-Wl,--save-temps"];
        project.link(&line).assert().success().stderr("");
    }
    project
}

const UNITS: &str = "int unit1(void), unit2(void);\n";

#[test]
fn a_plain_linker_takes_the_output() {
    for target in Target::CPUS {
        let project = with_sealed_objects(target);
        project.compile_host("answer.c", &format!("{UNITS}int answer(void) {{ return unit1() + unit2(); }}"), &[]);
        for linker in ["bfd", "gold", "lld", "mold"] {
            let mut link = target.clang(project.path(), Language::C);
            link.args(target.library_flags()).args(["main.o", "answer.o", "sealed1.o", "sealed2.o", "-o", "app"]);
            link.args(["-lomptarget", "-Wl,--gc-sections", &format!("-fuse-ld={linker}")]).assert().success();
            project.assert_prints("40");
        }
    }
}

#[test]
fn either_wrapper_links_it_with_more_device_code() {
    for target in [Target::CPU_22, Target::SM_80] {
        let project = with_sealed_objects(target);
        let answer = format!("{UNITS}int answer(void) {{ return unit1() + unit2() + own(); }}");
        project.write("answer.c", kernel("own", "2") + &answer);
        target.compile_ready_made(project.path(), "answer.c", &[]);
        for mut link in [target.stock_link(project.path(), Language::C), project.link(&[])] {
            link.args(["main.o", "answer.o", "sealed1.o", "sealed2.o", "-o", "app"]);
            link.args((target == Target::SM_80).then_some("-Wl,--save-temps")).assert().success().stderr("");
            project.assert_prints("42");
            let exported = only_image(project.join("app")).exported();
            assert!(!exported.iter().any(|name| name.contains("unit")), "{exported:?}");
        }
    }
}

#[test]
fn hip_output_registers_what_a_whole_link_does() {
    for llvm in RELEASES {
        let project = hip_project(llvm);
        project.compile_gpu(&ENTRIES, "gfx90a", &[]);
        let expected = project.registration(Linker::Offlink, &ENTRY_OBJECTS);
        project.link_gpu(Linker::Offlink, &["-r", "entries.o", "limit.o", "-o", "sealed.o"]).assert().success();
        // A second -r must leave the first one's registration alone.
        project.link_gpu(Linker::Offlink, &["-r", "sealed.o", "-o", "twice.o"]).assert().success();
        assert_eq!(project.registration(Linker::Stock, &["twice.o"]), expected);
        project.tool("gcc").args(["twice.o", "-o", "plain"]).args(project.recorder()).assert().success();
        assert_eq!(stdout_of(&mut project.tool("./plain")), expected);
    }
}
