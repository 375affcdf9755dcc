//! What is said where a link cannot work, or works only slowly.

use crate::building::GPUS;
use crate::common::Target;
use crate::common::project::{Project, kernel, on_device, stderr_of, with_kernel};

fn assert_refused(target: Target, name: &str, source: &str, flags: &[&str], words: &[&str]) {
    let project = Project::new(target);
    project.write(name, source);
    let said = stderr_of(project.build(name, flags).assert().failure());
    assert!(words.iter().all(|word| said.contains(word)), "expected {words:?} in:\n{said}");
    let temporaries = project.join("tmp").display().to_string();
    assert!(["Qofflink", "<unknown>", "Cannot select", &temporaries].iter().all(|word| !said.contains(word)), "{said}");
}

#[test]
fn an_undefined_symbol_comes_with_its_function_line_kernel_and_advice() {
    let declarations = "#include <stdlib.h>\nint lost(int);\n__attribute__((noinline)) int relay(int x) {\nreturn lost(x) + 1;\n}\n\
                        struct A { virtual void f() {} }; struct B : A {};";
    let source = with_kernel(
        declarations,
        "A a, *volatile p = &a; n = relay(one) + rand() + !fopen(\"x\", \"r\") + !dynamic_cast<B *>(p);",
    );
    let words = [
        "lost(int), used in lost.cpp\n    by relay at lost.cpp:5, for the kernel main line 10",
        "`declare target`",
        "libc.so.6 has them for the host, but that has no device code",
        "device code has no files",
        "no type information for GPUs",
    ];
    GPUS.into_iter().for_each(|target| assert_refused(target, "lost.cpp", &source, &["-gline-tables-only"], &words));
}

#[test]
fn fortran_gets_its_own_names_and_advice() {
    let source = "module tools\ncontains\nsubroutine show(n)\n!$omp declare target\nprint '(i4)', n\ncall random_number(x)\nend\nend\n\
                  use tools\n!$omp target\ncall show(3)\n!$omp end target\nend\n";
    let words = ["only `print *`", "only on the host", "tools::show", "main program line 10"];
    assert_refused(Target::SM_80_22, "show.f90", source, &["-O0"], &words);
    assert_refused(
        Target::CPU_22,
        "cpu.f90",
        "!$omp target\nn = 1\n!$omp end target\nend\n",
        &[],
        &["flang calls the GPUs'"],
    );
}

#[test]
fn flags_and_types_that_a_gpu_lacks_are_named() {
    let wide = with_kernel("", "volatile long double x = one; n = x * x;");
    let alloca = with_kernel("", "volatile char *own = __builtin_alloca(one); n = own[0] = 1;");
    for (target, source, flag, words) in [
        (Target::GFX90A_22, &wide, "-gline-tables-only", "main line 5 computes with long double at it.c:6"),
        (Target::GFX90A_22, &with_kernel("", "n = one;"), "--coverage", "-Xarch_host --coverage"),
        (Target::GFX90A_22, &with_kernel("", "n = one;"), "-static", "-static or -Bstatic asks for archives"),
        (Target::GFX90A, &alloca, "-O2", "in main line 5: unsupported dynamic alloca"),
    ] {
        assert_refused(target, "it.c", source, &[flag], &[words]);
    }
    let sanitized =
        with_kernel(&on_device("void __ubsan_handle_add_overflow(void);"), "__ubsan_handle_add_overflow();");
    assert_refused(Target::GFX90A_22, "it.c", &sanitized, &[], &["-Xarch_host before -fsanitize"]);
}

#[test]
fn a_shared_library_without_kernels_gets_a_warning_and_is_named_by_its_user() {
    let project = Project::with_main(Target::GFX90A_22);
    project.compile_for(project.target, "helper.c", &on_device("int helper(int x) { return x + 1; }"), &["-fPIC"]);
    project.compile("answer.c", &(on_device("int helper(int);") + &kernel("answer", "helper(41)")));
    let said = stderr_of(project.link(&["-shared", "helper.o", "-o", "libhelper.so"]).assert().success());
    assert!(said.contains("the image for gfx90a has no kernels"), "{said}");
    let mut link = project.link(&["main.o", "answer.o", "-L.", "-lhelper"]);
    project.assert_fails(&mut link, &["libhelper.so", "cannot be linked across shared libraries"]);
}

#[test]
fn kernels_that_are_wrong_for_several_threads_run_with_one() {
    let scan = "int sums[32], total = 0;\n#pragma omp target map(sums, total)\n#pragma omp parallel for reduction(inscan, + : total)\n\
                for (int i = 0; i < 32; i++) { total += i;\n#pragma omp scan inclusive(total)\nsums[i] = total; }";
    let scan = format!("#include <stdio.h>\nint main(void) {{\n{scan}\nprintf(\"%d\\n\", sums[10] + sums[31]);\n}}\n");
    let rows = "integer :: y(6), s\n!$omp target teams distribute private(s) map(y)\ndo i = 1, 6\ns = 0\n!$omp parallel do reduction(+: s)\n\
                do j = 1, 50\ns = s + i * j\nend do\ny(i) = s\nend do\n\
                s = 0\n!$omp target teams distribute parallel do reduction(+: s) map(y)\ndo i = 1, 6\ns = s + y(i)\nend do\nprint '(i0)', s\nend\n";
    for target in GPUS {
        for (name, source, kernel, expected) in
            [("scan.c", &*scan, "main line 4", "551"), ("rows.f90", rows, "main program line 2", "26775")]
        {
            let project = Project::new(target);
            let said = project.build_text(name, source, &[]);
            assert!(
                said.contains(&format!("{kernel} runs with one thread")) && said.matches("one thread in").count() == 1,
                "{said}"
            );
            project.assert_prints(expected);
        }
    }
}
