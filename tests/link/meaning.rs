//! What the host's linker keeps of a program's meaning, parts keep too: order, alignment, and what labels and names refer to.

use crate::common::project::{MAIN, Project, kernel, on_device};
use crate::common::{Target, cuda};

const PARTITIONS: [&str; 3] = ["-Wl,--partition=auto", "-Wl,--partition=kernel", "-Wl,--partition=none"];

fn assert_links_in_any_parts(project: &Project, objects: &[&str], expected: &str) {
    PARTITIONS.iter().for_each(|partition| project.assert_links(&[objects, &[partition]].concat(), expected));
}

/// A `main` that prints what a kernel makes of each expression.
fn printing(declarations: &str, expressions: &[&str]) -> String {
    let kernels: String = expressions.iter().enumerate().map(|(n, value)| kernel(&format!("f{n}"), value)).collect();
    let calls: String =
        (0..expressions.len()).map(|n| format!("printf(\"{}%d\", f{n}());\n", if n > 0 { " " } else { "" })).collect();
    format!("#include <stdio.h>\n{declarations}\n{kernels}int main(void) {{\n{calls}puts(\"\");\n}}\n")
}

fn on_device_alone(declarations: &str) -> String {
    format!("#pragma omp begin declare target device_type(nohost)\n{declarations}\n#pragma omp end declare target\n")
}

const WALK: &str = "extern int __start_table[], __stop_table[];\n\
    int walk(void) { int digits = 0; for (int *p = __start_table; p < __stop_table; p++) digits = digits * 10 + *p; return digits; }";

#[test]
fn a_table_in_a_section_is_in_the_order_of_the_line() {
    const ENTRY: &str = "__attribute__((used, section(\"table\")))";
    for target in Target::CPUS {
        let project = Project::new(target);
        project.compile("z.c", &on_device(&format!("{ENTRY} int z = 1;\n{ENTRY} static int own = 2;")));
        project.compile("m.c", &format!("{}{}", on_device(&format!("{ENTRY} int m = 3;")), kernel("of_m", "m")));
        // LLVM's linker would move `z` behind all else, since this file declares it.
        project.compile(
            "a.c",
            &on_device(&format!("{ENTRY} static int own = 4;\nextern int z;\nint get_z(void) {{ return z; }}")),
        );
        project.compile("walk.c", &on_device_alone(WALK));
        project.compile_host("host.c", "int walk(void) { return -1; }", &[]);
        project.compile("main.c", &printing(&on_device("int walk(void), get_z(void);"), &["walk()", "get_z()"]));
        assert_links_in_any_parts(&project, &["main.o", "walk.o", "host.o", "z.o", "m.o", "a.o"], "1234 1");
        assert_links_in_any_parts(&project, &["a.o", "z.o", "main.o", "m.o", "walk.o", "host.o"], "4123 1");
    }
}

#[test]
fn a_comdat_that_loses_leaves_no_entry_in_a_table() {
    let project = Project::new(Target::CPU_22);
    let inputs = ["first", "second"].map(|name| {
        let text = "target triple = \"TRIPLE\"\n$group = comdat any\n@group = weak_odr global i32 0, comdat\n\
            @entry = internal global i32 7, section \"table\", comdat($group)\n\
            @llvm.used = appending global [1 x ptr] [ptr @entry], section \"llvm.metadata\"";
        project.write(&format!("{name}.ll"), text.replace("TRIPLE", &project.target.triple()));
        project.run_tool("clang-22", &["-c", "-flto", "-fPIC", "-Wno-override-module", &format!("{name}.ll")]);
        format!("-Wl,--device-linker={name}.o")
    });
    project.compile("walk.c", &on_device_alone(WALK));
    project.compile_host("host.c", "int walk(void) { return -1; }", &[]);
    project.compile("main.c", &printing(&on_device("int walk(void);"), &["walk()"]));
    assert_links_in_any_parts(&project, &["main.o", "walk.o", "host.o", &inputs[0], &inputs[1]], "7");
}

/// 1 adds one, 2 doubles, and 0 stops.
fn interpreter(declaration: &str, labels: u32) -> String {
    format!(
        "__attribute__((noinline)) {declaration}(const char *code, int x) {{\n\
         static void *const labels[{labels}] = {{&&stop, &&add, &&twice}};\n  goto *labels[(int)*code++];\n\
         add: x += 1; goto *labels[(int)*code++];\ntwice: x *= 2; goto *labels[(int)*code++];\nstop: return x;\n}}\n"
    )
}

#[test]
fn the_addresses_of_labels_stay_with_their_function() {
    for target in Target::CPUS {
        let project = Project::new(target);
        project.compile("large.c", &on_device(&interpreter("int large", 64)));
        project.compile("small.c", &on_device(&interpreter("int small", 3)));
        // The name goes to another file's function, and the body lives on behind an alias.
        let weak = interpreter("__attribute__((weak)) int replaced", 64);
        project.compile(
            "weak.c",
            &on_device(&format!("{weak}int original(const char *, int) __attribute__((alias(\"replaced\")));")),
        );
        project.compile("strong.c", &on_device("int replaced(const char *code, int x) { return -x; }"));
        let names = ["large", "small", "original", "replaced"];
        let declarations: String = names.iter().map(|name| format!("int {name}(const char *, int);")).collect();
        let calls: Vec<_> = names.iter().flat_map(|name| [1, 5].map(|x| format!("{name}(\"\\2\\1\", {x})"))).collect();
        project
            .compile("main.c", &printing(&on_device(&declarations), &Vec::from_iter(calls.iter().map(String::as_str))));
        assert_links_in_any_parts(
            &project,
            &["main.o", "large.o", "small.o", "weak.o", "strong.o"],
            "3 11 3 11 3 11 -1 -5",
        );
    }
}

#[test]
fn a_common_symbol_has_the_largest_size_and_alignment() {
    let large = on_device(
        "char buffer[256], after[8];\nint fill(void) { for (int i = 0; i < 256; i++) ((volatile char *)buffer)[i] = 7; return after[0]; }\n\
         int remainder_of(void *volatile address) { return (unsigned long)address % 4096; }",
    );
    let aligned =
        on_device("char before[3], buffer[16] __attribute__((aligned(4096)));\nint fill(void), remainder_of(void *);");
    for target in Target::CPUS {
        let project = Project::new(target);
        project.compile_for(target, "large.c", &large, &["-fcommon"]);
        project.compile_for(
            target,
            "main.c",
            &printing(&aligned, &["remainder_of(buffer)", "fill()", "buffer[15]"]),
            &["-fcommon"],
        );
        assert_links_in_any_parts(&project, &["main.o", "large.o"], "0 0 7");
        assert_links_in_any_parts(&project, &["large.o", "main.o"], "0 0 7");
        target.compile_ready_made(project.path(), "large.c", &["-fcommon"]);
        assert_links_in_any_parts(&project, &["large.o", "main.o"], "0 0 7");
    }
}

#[test]
fn files_may_differ_on_the_size_of_a_variable() {
    let project = Project::new(Target::SM_80_22);
    let large = on_device("int declared[16] = {0}, replaced[4] = {5, 6, 7, 8};\nint tentative[16];");
    project.compile_for(project.target, "large.c", &large, &["-fcommon"]);
    let small = on_device("int tentative[1];\nextern int declared[2];\n__attribute__((weak)) int replaced[3] = {1};");
    let uses = ["++tentative[0] + ++declared[1] + ++replaced[0]"; 2];
    project.compile_for(project.target, "main.c", &printing(&small, &uses), &["-fcommon"]);
    assert_links_in_any_parts(&project, &["main.o", "large.o", "-Wl,--save-temps"], "8 11");
}

#[test]
fn no_option_makes_llvm_internalize_what_parts_share() {
    let project = Project::new(Target::GFX90A_22);
    project.compile("main.c", &printing(&on_device("static int count;"), &["++count", "++count"]));
    project.assert_links(&["main.o", "-Wl,--partition=kernel,--offload-opt=-amdgpu-internalize-symbols"], "1 2");
}

#[test]
fn dynamic_shared_memory_has_the_largest_alignment_that_a_file_asks_for() {
    let project = Project::with_answer(Target::SM_80);
    for alignment in [4, 64] {
        let body = format!(
            "@scratch = external addrspace(3) global [0 x i8], align {alignment}\n\
             define i8 @read{alignment}() {{\n%value = load volatile i8, ptr addrspace(3) @scratch\nret i8 %value\n}}"
        );
        project.write_nvptx_bitcode(&format!("align{alignment}"), &body);
    }
    project.assert_links(
        &["main.o", "answer.o", "-Wl,--save-temps,--device-linker=align4.bc,--device-linker=align64.bc"],
        "42",
    );
    let ptx: Vec<_> =
        project.files().iter().filter(|name| name.ends_with(".ptx")).flat_map(|name| project.read(name)).collect();
    assert!(String::from_utf8(ptx).unwrap().contains(".extern .shared .align 64 .b8 scratch[]"));
}

#[test]
fn a_hidden_function_that_the_back_end_calls_is_the_programs_own() {
    let project = Project::new(Target::CPU_22);
    project.compile(
        "divide.c",
        &on_device_alone(
            "__attribute__((visibility(\"hidden\"))) __int128 __divti3(__int128 a, __int128 b) { return 77; }",
        ),
    );
    project.compile(
        "main.c",
        &printing(&on_device("volatile __int128 big = 100, three = 3;"), &["big / three", "big / three + 1"]),
    );
    assert_links_in_any_parts(&project, &["main.o", "divide.o"], "77 78");

    // The compiler writes an instruction for it, and the back end a call again.
    project.compile(
        "fmod.c",
        &on_device_alone("__attribute__((visibility(\"hidden\"))) double fmod(double a, double b) { return 55; }"),
    );
    let uses = printing(&on_device("volatile double big = 100;"), &["__builtin_fmod(big, 3)"; 2]);
    project.compile_for(project.target, "main.c", &uses, &["-fno-math-errno"]);
    assert_links_in_any_parts(&project, &["main.o", "fmod.o", "-lm"], "55 55");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn assembly_finds_a_static_variable_by_its_name() {
    let project = Project::new(Target::CPU_22);
    let uses = ["({ __asm__ volatile(\"incl count(%%rip)\" ::: \"memory\"); ++count; })"; 3];
    project.compile("main.c", &printing(&on_device("static volatile int count;"), &uses));
    assert_links_in_any_parts(&project, &["main.o"], "2 4 6");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn code_reaches_as_far_as_its_code_model_says() {
    let project = Project::new(Target::CPU_22);
    let arrays = on_device_alone(
        "static volatile char one[3ul << 30], two[3ul << 30];\nint both(void) { return (one[5] = 3) + (two[5] = 4); }",
    );
    project.compile_for(project.target, "arrays.c", &arrays, &["-mcmodel=medium"]);
    project.compile_host("host.c", "int both(void) { return -1; }", &[]);
    project.compile_for(
        project.target,
        "main.c",
        &printing(&on_device("int both(void);"), &["both()"; 2]),
        &["-mcmodel=medium"],
    );
    assert_links_in_any_parts(&project, &["main.o", "arrays.o", "host.o"], "7 7");
}

#[test]
fn each_part_has_the_strings_that_llvm_reads() {
    let project = Project::new(Target::SM_80_22);
    project.compile_host(
        "main.c",
        &MAIN.replace("answer()", "answer() + other()").replace("answer(void)", "answer(void), other(void)"),
        &[],
    );
    for (name, base) in [("answer", 4), ("other", 9)] {
        let source = format!(
            "#include <math.h>\n{}{}",
            on_device(&format!("static volatile double base = {base};")),
            kernel(name, "pow(base, 1.5) + 0.5")
        );
        project.compile_for(project.target, &format!("{name}.c"), &source, &["-nogpulib"]);
    }
    let toolkit = format!("-Wl,--save-temps,--cuda-path={}", cuda().display());
    project.assert_links(&["main.o", "answer.o", "other.o", "-nogpulib", "-lm", &toolkit], "35");
}
