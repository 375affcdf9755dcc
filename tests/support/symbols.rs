//! Symbols that the GPUs' own tools cannot link.

use crate::building::GPUS;
use crate::common::project::{Project, on_device, stderr_of, with_kernel};
use crate::common::{Target, cuda};

#[test]
fn an_absent_weak_symbol_is_null() {
    let declarations = on_device(
        "__attribute__((weak)) int hook(int); extern int count __attribute__((weak)); int *volatile place = &count;",
    );
    for target in GPUS.into_iter().chain([Target::GFX90A]) {
        let project = Project::new(target);
        project.build_text(
            "weak.c",
            &with_kernel(&declarations, "n = (hook ? hook(one) : 40) + (place ? *place : 2);"),
            &[],
        );
        project.assert_prints("42");
    }
}

/// NVPTX lacks both the rounding and the conversion of its result.
#[test]
fn an_operation_that_is_lowered_twice_links() {
    let project = Project::new(Target::SM_80_22);
    let body = "declare i128 @llvm.lround.i128.f64(double)\ndefine i32 @rounded(double %x) {\n\
                %wide = call i128 @llvm.lround.i128.f64(double %x)\n%n = trunc i128 %wide to i32\nret i32 %n\n}";
    project.write_nvptx_bitcode("rounded", body);
    let declarations = on_device("__attribute__((weak)) int rounded(double);");
    let program = with_kernel(&declarations, "n = rounded(40.6 + one);");
    project.build_text("main.c", &program, &["-Xoffload-linker", "rounded.bc"]);
    project.assert_prints("42");
}

#[test]
fn what_nvccs_code_may_define_is_not_displaced_in_silence() {
    let project = Project::new(Target::SM_80_22);
    std::fs::copy(cuda().join("lib/libcudadevrt.a"), project.join("libnvccs.a")).unwrap();
    let declarations = format!("#include <string.h>\n{}", on_device("__attribute__((weak)) int hook(int);"));
    let statements = "char text[] = \"seven..\"; n = hook ? hook(one) : 2; n += strlen(text + one);";
    project.write("weak.c", with_kernel(&declarations, statements));
    let said = stderr_of(project.build("weak.c", &["-Xoffload-linker", "libnvccs.a"]).assert().failure());
    assert!(said.contains("supplies strlen, even if nvcc's code in libnvccs.a"), "{said}");
    assert!(said.contains("hook") && !said.contains("ptxas"), "{said}");
}

#[test]
fn variables_may_hold_their_own_and_each_others_addresses() {
    // For the device alone: clang 19 never finishes such variables under `declare target`.
    let ring = "struct node { struct node *volatile next; int value; };\nstruct node head = {&head, 7};\n\
                static struct node back, there = {&back, 20}, back = {&there, 300};\n\
                int walk(void) { there.value++; return head.next->next->value + there.next->value + back.next->value; }";
    for target in [Target::SM_80, Target::SM_80_22] {
        let project = Project::new(target);
        project.write("ring.c", ring);
        target.compile_device_only(project.path(), "ring.c");
        project.compile_host("host.c", "int walk(void) { return 0; }", &[]);
        project.build_text("main.c", &with_kernel("int walk(void);", "n = walk();"), &["ring.o", "host.o"]);
        project.assert_prints("328");
    }
}
