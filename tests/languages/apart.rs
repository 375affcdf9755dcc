//! CUDA and HIP functions that are compiled apart from their kernels, run on the simulator beside the stock wrapper's.

use crate::common::gpu::{APART, Linker, cuda_project, hip_project, source};
use crate::common::project::{Project, compiled_parts, stderr_of};
use crate::common::{Device, repository, stdout_of};
use assert_cmd::Command;
use std::fs;

fn link(project: &Project, linker: Linker, flags: &str) -> Command {
    let mut link = project.with_own_cache(project.link_gpu(linker, &["apart_main.o", "apart_functions.o", flags]));
    link.args(project.simulator_arguments());
    link
}

fn run(project: &Project) -> String {
    stdout_of(&mut project.target.run(project.path(), "app"))
}

/// Each kernel's scalar registers and occupancy.
fn resources(project: &Project) -> Vec<(u32, u32)> {
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        Some((words.get(1)?.parse().ok()?, words.iter().find_map(|word| word.strip_suffix('%')?.parse().ok())?))
    };
    stdout_of(&mut project.offlink(&["inspect", "app"])).lines().filter_map(row).collect()
}

/// The lines of `--explain` for the parts that were compiled.
fn compiled(project: &Project) -> Vec<String> {
    let printed = stderr_of(link(project, Linker::Offlink, "-Wl,--explain,--partition=function").assert().success());
    assert!(!printed.contains("offlink: warning") && !printed.contains("share a part"), "{printed}");
    compiled_parts(&printed).into_iter().map(String::from).collect()
}

/// The reference is the stock wrapper's HIP program. For CUDA it fails, since `hungry` takes more registers than `wide` has.
fn assert_runs_as_with_stock(projects: &[(Project, &str, &str)]) {
    let stock = hip_project(22);
    stock.compile_gpu(&APART, "gfx90a", &[]);
    link(&stock, Linker::Stock, "-O2").assert().success();
    let expected = run(&stock);
    assert!(fs::read_to_string(source(APART[0])).unwrap().contains(&format!("// prints: {expected}#")), "{expected}");
    for (project, arch, debug_info) in projects {
        project.compile_gpu(&APART, arch, &["-foffload-lto", debug_info]);
        let parts = compiled(project);
        for function in
            ["sum_of_block", "neighbours", "deep", "frame", "fibonacci", "hungry", "light", "dispatch", "Block::area"]
        {
            let homes = parts.iter().filter(|part| part.contains(&format!("({function}")));
            assert_eq!(homes.count(), 1, "{function} for {arch} in {parts:#?}");
        }
        assert_eq!(run(project), expected, "LLVM {} for {arch}", project.target.llvm);
        if project.target.device == Device::Amd {
            let split = resources(project);
            link(project, Linker::Offlink, "-Wl,--partition=none").assert().success();
            let whole = resources(project);
            let scalars = |kernels: &[(u32, u32)]| kernels.iter().map(|kernel| kernel.0).sum::<u32>();
            let is_as_full = split.len() == 12 && split.iter().zip(&whole).all(|(split, whole)| split.1 >= whole.1);
            assert!(is_as_full && scalars(&split) * 100 <= scalars(&whole) * 102, "{arch}: {split:?} {whole:?}");
        }
    }
}

#[test]
fn hip_kernels_have_room_for_functions_of_other_parts() {
    let targets = [(19, "gfx90a", "-g"), (22, "gfx90a", "-g0"), (22, "gfx942", "-g"), (22, "gfx1100", "-g0")];
    assert_runs_as_with_stock(&targets.map(|(llvm, arch, debug_info)| (hip_project(llvm), arch, debug_info)));
}

#[test]
fn cuda_kernels_share_memory_and_register_limits_with_functions_of_other_parts() {
    assert_runs_as_with_stock(
        &[(19, "-g0"), (22, "-g")].map(|(llvm, debug_info)| (cuda_project(llvm), "sm_80", debug_info)),
    );
}

#[test]
fn hip_callers_keep_values_in_the_scalar_registers_that_callees_leave_alone() {
    let project = hip_project(22);
    let mut write = project.tool(repository("scripts/collectives"));
    write.args([".", "--switch", "--functions=3", "--files=1", "--steps=2"]).assert().success();
    let sources = ["main.hip", "functions0.hip"].map(|name| project.join(name));
    project.compile_gpu(&sources.each_ref().map(|path| path.to_str().unwrap()), "gfx90a", &["-w"]);
    let [stock, split] =
        [(Linker::Stock, "-O2"), (Linker::Offlink, "-Wl,--partition=function")].map(|(linker, flag)| {
            project.link_gpu(linker, &["main.o", "functions0.o", "-lamdhip64", flag]).assert().success();
            project.assert_prints("0 wrong, of 9 calls");
            resources(&project)
        });
    assert_eq!((split.len(), &split), (3, &stock));
}

#[test]
fn a_tree_of_functions_takes_no_more_stack_or_registers_than_in_one_part() {
    let project = hip_project(19);
    let function = |n: u32| {
        let rest = if n < 8 { format!("f{}(x + 1) * f{}(x * x)", 2 * n, 2 * n + 1) } else { "x * x".into() };
        format!("__attribute__((noinline, device)) unsigned f{n}(unsigned x) {{ return {rest} + {n}; }}\n")
    };
    let kernel = "__global__ void tree(unsigned *x) { *x = f1(*x); }\nint main() {}";
    let functions: String = (1..16).rev().map(function).collect();
    project.compile_gpu_text("tree.hip", &(functions + kernel), "gfx90a", &[]);
    let [whole, split] = ["none", "function"].map(|partition| {
        let flag = format!("-Wl,--partition={partition}");
        project.link_gpu(Linker::Offlink, &["tree.o", "-lamdhip64", &flag]).assert().success();
        let table = stdout_of(&mut project.offlink(&["inspect", "app"]));
        let row = table.lines().find(|line| line.ends_with(" tree")).unwrap();
        // A dynamic stack has a sign after its size.
        Vec::from_iter(row.split_whitespace().take(4).map(|figure| figure.parse::<u32>().expect(&table)))
    });
    assert!(split.iter().zip(&whole).all(|(split, whole)| split <= whole), "{split:?} {whole:?}");
}

#[test]
fn an_edit_recompiles_the_function_and_the_kernels_whose_needs_change() {
    let project = hip_project(22);
    let text = fs::read_to_string(source("apart_functions.cu")).unwrap();
    let include = format!("-I{}", source("").display());
    let compile = |text: &str| {
        project.write("apart_functions.cu", text);
        project.compile_gpu(&[project.join("apart_functions.cu").to_str().unwrap()], "gfx90a", &[&include]);
    };
    let names =
        |parts: Vec<String>| Vec::from_iter(parts.iter().map(|part| part.split(['(', ')']).nth(1).unwrap().to_owned()));
    project.compile_gpu(&APART[..1], "gfx90a", &[]);
    compile(&text);
    assert!(compiled(&project).len() > 20);

    compile(&text.replace("slots[i] = value + i", "slots[i] = value - i"));
    assert_eq!(names(compiled(&project)), ["frame"]);
    compile(&text.replace("slots[90]", "slots[200]"));
    let parts = compiled(&project);
    assert!(
        parts[0].ends_with("a function that it calls in another part now uses other registers, stack or memory"),
        "{parts:#?}"
    );
    assert_eq!(names(parts), ["stack", "holding", "frame", "deep"]);

    // Neither the cache nor the order in which parts finish shows in the output.
    let cached = project.read("app");
    for threads in [1, 5] {
        link(&project, Linker::Offlink, &format!("-Wl,--partition=function,--threads={threads}"))
            .env("OFFLINK_CACHE", "off")
            .assert()
            .success();
        assert!(project.read("app") == cached, "{threads} threads");
    }
}

#[test]
fn kernels_have_room_for_what_pointers_reach_whether_or_not_that_is_compiled_apart() {
    for (llvm, choice) in [(19, "-DTIES_POINTERS"), (22, "-DTIES_POINTERS"), (22, "-UTIES_POINTERS")] {
        let project = hip_project(llvm);
        project.compile_gpu(&["apart_hazards.hip"], "gfx90a", &[choice, "-Xclang", "-fcuda-allow-variadic-functions"]);
        let mut link =
            project.link_gpu(Linker::Offlink, &["apart_hazards.o", "-lamdhip64", "-Wl,--partition=function,--explain"]);
        let printed = stderr_of(link.env("OFFLINK_CACHE", "off").assert().success());
        assert!(printed.contains("(reverse)") && printed.contains("(plus_wave)"), "{printed}");
        // One function that pointers reach must stay with the kernels. The others are compiled apart all the same.
        assert_eq!(printed.contains("share a part, since store"), choice.starts_with("-D"), "{printed}");
        assert!(printed.contains("(big_frame)"), "{printed}");
        project.assert_prints("1063 0 14 8 122 34 40 done");
    }
}

#[test]
fn an_exported_alias_keeps_its_function_with_a_caller_for_nvlink() {
    let project = cuda_project(22);
    let text = "extern \"C\" __attribute__((noinline)) __device__ int next(int x) { return x + 1; }\n\
                extern \"C\" __device__ int other_name(int) __attribute__((alias(\"next\")));\n\
                __global__ void step(int *cell) { *cell = other_name(*cell); }\n\
                int main() {\n  int value = 41, *cell;\n  cudaMalloc((void **)&cell, 4);\n  cudaMemcpy(cell, &value, 4, to_device);\n  \
                step<<<1, 1>>>(cell);\n  cudaMemcpy(&value, cell, 4, from_device);\n  __builtin_printf(\"%d\\n\", value);\n}\n";
    project.compile_gpu_text("alias.cu", text, "sm_80", &["-foffload-lto"]);
    let mut link = project.link_gpu(Linker::Offlink, &["alias.o", "-Wl,--partition=function"]);
    link.args(project.simulator_arguments()).assert().success();
    project.assert_prints("42");
}
