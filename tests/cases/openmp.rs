//! OpenMP, with the CPU as the device. A kernel that falls back to the host gives a wrong answer.

use crate::common::project::{MAIN, Project, kernel, on_device};
use crate::common::{Language, Target};

/// With `main.o`, which has a kernel of its own and prints one more than `answer` returns, and `answer.o`.
pub fn projects(flags: &[&str]) -> [Project; 2] {
    Target::CPUS.map(|target| {
        let project = Project::new(target);
        project.compile_for(
            target,
            "main.c",
            &(kernel("own", "1") + &MAIN.replace("answer())", "own() + answer())")),
            flags,
        );
        project.compile_for(target, "answer.c", &kernel("answer", "41"), flags);
        project
    })
}

#[test]
fn archive_only_kernels() {
    for project in Target::CPUS.map(Project::with_answer) {
        project.archive("rc", "libanswer.a", &["answer.o"]);
        project.assert_links(&["main.o", "libanswer.a", "-fuse-ld=bfd"], "42");
    }
}

#[test]
fn archive_listed_twice() {
    for project in projects(&[]) {
        project.compile("answer.c", &(on_device("int table[2] = {40, 41};") + &kernel("answer", "table[1]")));
        project.archive("rc", "libanswer.a", &["answer.o"]);
        project.assert_links(&["main.o", "libanswer.a", "libanswer.a"], "42");
    }
}

#[test]
fn unused_archive_member() {
    for project in projects(&[]) {
        project.compile("unused.c", &(on_device("int optional(void);") + &kernel("unused", "optional()")));
        project.archive("rc", "libanswer.a", &["answer.o", "unused.o"]);
        project.assert_links(&["main.o", "libanswer.a"], "42");
    }
}

#[test]
fn linker_script_library() {
    for project in projects(&[]) {
        project.write("lib/libanswer.so", "GROUP ( libcore.a )");
        project.archive("rc", "lib/libcore.a", &["answer.o"]);
        project.assert_links(&["main.o", "-Llib", "-lanswer"], "42");
    }
}

#[test]
fn gc_sections() {
    for project in projects(&["-ffunction-sections", "-fdata-sections"]) {
        for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
            project.assert_links(&["main.o", "answer.o", "-Wl,--gc-sections", linker], "42");
        }
    }
}

#[test]
fn damaged_offload_section() {
    for project in projects(&[]) {
        project.run_tool("llvm-objcopy-22", &["--dump-section=.llvm.offloading=section", "answer.o", "copy.o"]);
        let good = project.read("section");
        let with = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
        // The header and the one entry take 72 bytes. The offset of the first key follows.
        for damaged in [with(0, b"JUNK"), good[..200].to_vec(), with(72, &(1u64 << 40).to_le_bytes())] {
            project.write("section", damaged);
            project.run_tool("llvm-objcopy-22", &["--update-section=.llvm.offloading=section", "answer.o", "bad.o"]);
            project.assert_fails(&mut project.link(&["main.o", "bad.o"]), &["bad.o", "damaged"]);
        }
    }
}

#[test]
fn static_constructors() {
    let source = on_device("__attribute__((noinline)) int compute() { return 40; }\nint base = compute();")
        + &kernel("answer", "base")
        + "#include <stdio.h>\n\
           __attribute__((constructor(200))) static void early() { printf(\"%d\", answer() + 1); }\n\
           struct Pool {\n  Pool() { printf(\" %d\", answer() + 2); }\n  ~Pool() { printf(\" %d\\n\", answer() + 4); }\n} pool;\n\
           int main() { printf(\" %d\", answer() + 3); }";
    for project in Target::CPUS.map(Project::new) {
        project.compile("main.cpp", &source);
        project.target.link(project.path(), Language::Cxx).args(["main.o", "-o", "app"]).assert().success().stderr("");
        project.assert_prints("41 42 43 44");
    }
}

#[test]
fn thin_archive_response_file() {
    for project in projects(&[]) {
        project.write("third party/obj/answer.o", project.read("answer.o"));
        project.archive("rcT", "third party/libanswer.a", &["third party/obj/answer.o"]);
        project.write("inner.rsp", "\"third party/libanswer.a\"");
        project.write("outer.rsp", "--start-group\n@inner.rsp\n--end-group\n");
        project.assert_links(&["main.o", "-Wl,@outer.rsp"], "42");
    }
}

#[test]
fn host_lto() {
    for project in projects(&["-flto"]) {
        let outer = kernel("outer", "40") + "int inner(void);\nint answer(void) { return outer() + inner(); }";
        project.compile_for(project.target, "answer.c", &outer, &["-flto=thin"]);
        project.compile("inner.c", &kernel("inner", "1"));
        project.archive("rc", "libanswer.a", &["answer.o"]);
        project.assert_links(&["-flto", "main.o", "libanswer.a", "inner.o"], "42");
    }
}

#[test]
fn host_lto_with_a_split_unit() {
    for project in projects(&[]) {
        let class = "struct Base { virtual int get(); };\nint Base::get() { return 0; }\n";
        let source = format!("#include <omp.h>\n{class}extern \"C\" {{\n{}}}", kernel("answer", "41"));
        let flags = ["-flto=thin", "-fsplit-lto-unit", "-fwhole-program-vtables"];
        project.compile_for(project.target, "answer.cpp", &source, &[&flags[..], &["-fno-rtti", "-w"]].concat());
        project.run_tool("llvm-modextract-22", &["-n=1", "answer.o", "-o", "second.bc"]);
        project.archive("rc", "libanswer.a", &["answer.o"]);
        project.assert_links(&["-flto=thin", "main.o", "libanswer.a"], "42");
    }
}
