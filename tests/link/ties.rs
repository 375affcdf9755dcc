//! Only what is known to be safe is split, and `--explain` says what is not.

use crate::common::Target;
use crate::common::project::{Project, kernel, on_device, parts_with_kernels, stderr_of};
use assert_cmd::Command;

/// Links two kernels that call `f` with the module that defines it. Returns the number of parts with kernels, and all
/// that `--explain` printed.
fn plan(project: &Project, module: &str) -> (usize, String) {
    let kernels = "declare void @f()\ndefine ptx_kernel void @one() { call void @f()\nret void }\n\
                   define ptx_kernel void @two() { call void @f()\nret void }";
    project.write_nvptx_bitcode("kernels", kernels);
    project.write_nvptx_bitcode("module", module);
    let flags = "-Wl,--dry-run,--explain,--partition=kernel,--device-linker=kernels.bc,--device-linker=module.bc";
    let printed = stderr_of(project.link(&["empty.o", flags]).assert().success());
    (parts_with_kernels(&printed).len(), printed)
}

fn project() -> Project {
    let project = Project::new(Target::SM_80);
    project.compile("empty.c", &format!("{}int main(void) {{}}", on_device("int unused;")));
    project
}

fn with_body(globals: &str, body: &str) -> String {
    format!("{globals}\ndefine void @f() {{\n{body}\nret void\n}}")
}

const READ: &str = "load volatile i32, ptr @v";

#[test]
fn what_is_known_to_be_safe_is_split() {
    let project = project();
    for (globals, body) in [
        ("@v = global i32 1", READ),
        ("@v = global i64 ptrtoint (ptr getelementptr (i8, ptr @v, i64 4) to i64)", READ),
        ("@v = global i32 1\n!llvm.ident = !{!0}\n!0 = !{!\"clang\"}\n!unknown.but.empty = !{}", READ),
        ("@v = global i32 1\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", i32 4}", READ),
        ("@v = global i32 1", "call void @llvm.memset.p0.i64(ptr @v, i8 0, i64 4, i1 false)"),
        (
            "@v = global i32 1\n@llvm.compiler.used.1 = appending global [1 x ptr] [ptr @v], section \"llvm.metadata\"",
            READ,
        ),
        ("", "call void asm sideeffect \"{ .reg .pred p; AGAIN: @p bra AGAIN; }\", \"\"()"),
    ] {
        let (parts, printed) = plan(&project, &with_body(globals, body));
        assert!(parts == 2 && !printed.contains(", since"), "{globals} {body}:\n{printed}");
    }
}

#[test]
fn a_pinned_symbol_keeps_its_users_together() {
    let project = project();
    let long =
        format!("@v = private constant [300 x i8] c\"{}\\00\"\ndeclare i32 @__nvvm_reflect(ptr)", "x".repeat(299));
    for (globals, body, why) in [
        ("@v = global i32 1, section \"table\"", READ, "v of module.bc lies in a named section"),
        ("@v = global ptr blockaddress(@f, %next)", "br label %next\nnext:", "f of module.bc has labels"),
        (
            "@w = global i8 1\n@v = global i64 sub (i64 ptrtoint (ptr @w to i64), i64 ptrtoint (ptr @v to i64))",
            READ,
            "computes with",
        ),
        ("@v = global ptr no_cfi @f", READ, "kind of constant"),
        (
            "@v = addrspace(1) global i64 0",
            "call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @v)",
            "intrinsic",
        ),
        ("@v = addrspace(101) global i32 1", "load volatile i32, ptr addrspace(101) @v", "address space"),
        ("@v = global i32 1\n!nvvm.annotations = !{!0}\n!0 = !{ptr @v, !\"managed\", i32 1}", READ, "managed memory"),
        ("@w = global i32 1\n@v = alias i32, ptr @w", READ, "w of module.bc is a variable with an alias"),
        ("@v = global i32 1", "call void asm sideeffect \"prefetch.L2 [v];\", \"\"()", "named in assembly"),
        (&long, "call i32 @__nvvm_reflect(ptr @v)", "LLVM reads"),
        ("define void @g() { ret void }", "call void @llvm.donothing() [\"keep\"(ptr @g)]", "function pointers"),
    ] {
        let (parts, printed) = plan(&project, &with_body(globals, body));
        assert!(
            parts == 1 && printed.contains("2 kernels for sm_80 share a part, since") && printed.contains(why),
            "{why}:\n{printed}"
        );
    }
}

#[test]
fn a_module_that_is_not_known_to_be_safe_makes_the_target_one_part() {
    let project = project();
    for (globals, body, why) in [
        ("module asm \".global .u32 count;\"", "", "assembly outside functions"),
        (
            "",
            "call void asm sideeffect \".global .u32 count;\", \"\"()",
            "inline assembly with labels or directives in f",
        ),
        ("!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"new\", i32 4}", "", "the module flag new"),
        ("!new.list = !{!0}\n!0 = !{}", "", "the metadata new.list"),
        ("@llvm.new = global i32 0", "", "the special variable llvm.new"),
        ("@v = global i32 1, !associated !0\n!0 = !{ptr @f}", "", "metadata of an unknown kind on v"),
        ("@v = global i32 1 #0\nattributes #0 = { \"data-section\"=\"table\" }", "", "#pragma clang section"),
        ("define void @g() gc \"shadow-stack\" { ret void }", "", "a garbage collector for g"),
        ("", "call i1 @llvm.type.test(ptr null, metadata !\"T\")", "the intrinsic llvm.type.test"),
    ] {
        let (parts, printed) = plan(&project, &with_body(globals, body));
        assert!(
            parts == 1 && printed.contains(&format!("sm_80 is one part, since module.bc has {why}")),
            "{why}:\n{printed}"
        );
    }
}

#[test]
fn a_list_that_only_llvm_could_join_is_refused() {
    let project = project();
    project.write_nvptx_bitcode("module", "@list = appending global [1 x i32] [i32 1]");
    let mut link = project.link(&["empty.o", "-Wl,--device-linker=module.bc"]);
    project.assert_fails(&mut link, &["module.bc", "list has appending linkage"]);
}

fn assert_is_split(project: &Project, mut link: Command, what: &str) {
    let printed = stderr_of(link.arg("-Wl,--dry-run,--explain,--partition=kernel").assert().success());
    let parts = printed.lines().filter(|line| line.starts_with(" # ") && line.contains(" line ")).count();
    assert!(parts == 3 && !printed.contains(", since"), "{what} for {}:\n{printed}", project.target);
}

#[test]
fn the_flags_of_everyday_builds_keep_nothing_together() {
    let hardening = "-fstack-protector-strong -fstack-clash-protection -ftrivial-auto-var-init=zero -fno-plt";
    let others =
        "-g3 -ffast-math -fPIC -ffunction-sections -fdata-sections -fno-omit-frame-pointer -fno-semantic-interposition";
    let source = ["one", "two", "three"].map(|name| kernel(name, "1")).concat() + "int main(void) {}";
    for target in [Target::CPU_19, Target::CPU_22, Target::SM_80_22, Target::GFX90A] {
        let project = Project::new(target);
        for flags in [hardening, others, "-O0"] {
            project.compile_for(
                target,
                "main.c",
                &source,
                &Vec::from_iter(flags.split(' ').chain(["-w", "-Qunused-arguments"])),
            );
            assert_is_split(&project, project.link(&["main.o"]), flags);
        }
    }
}

#[test]
fn flangs_kernels_are_split() {
    let project = Project::new(Target::GFX90A_22);
    let region = "!$omp target teams distribute parallel do\ndo i = 1, 9\nx(i) = x(i) + i\nend do\n";
    project.write("main.f90", format!("integer :: i, x(9)\n{}end\n", region.repeat(3)));
    project.run_tool("flang-22", &["-fopenmp", "--offload-arch=gfx90a", "-nogpulib", "-O2", "-c", "main.f90"]);
    assert_is_split(&project, project.link(&["main.o"]), "Fortran");
}
