//! The files of `runtime-lib`, embedded. They are compiled as one text, so that no path reaches the bitcode.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../runtime-lib/", $name)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const BASE: Files = files!["base/gpu.h", "base/abi.h"];
/// Each header comes after those that it includes.
const RUNTIME: Files = files![
    "base/link.h",
    "c/host_printing.h",
    "openmp/team.h",
    "openmp/barrier.h",
    "openmp/settings.h",
    "openmp/stack.h",
    "openmp/workers.h",
    "openmp/nested.h",
    "openmp/start.h",
    "openmp/kernel.cpp",
    "openmp/structors.cpp",
    "openmp/parallel.cpp",
    "openmp/static_loops.cpp",
    "openmp/callback_loops.cpp",
    "openmp/dynamic_loops.cpp",
    "openmp/synchronization.cpp",
    "openmp/locks.cpp",
    "openmp/reductions.cpp",
    "openmp/tasks.cpp",
    "openmp/routines.cpp",
    "openmp/extensions.cpp",
    "openmp/allocators.cpp",
    "c/heap.cpp",
    "c/strings.cpp",
    "c/c_library.cpp",
];
const MATH: Files = files!["math/math.cpp"];

/// What the runtime must know of the program.
pub struct RuntimeNeeds {
    /// Whether it has constructors, and destructors.
    pub has_structors: [bool; 2],
    pub code_object_version: Option<u32>,
    /// Whether libomptarget must print for it.
    pub prints_through_host: bool,
}

pub fn runtime(
    RuntimeNeeds { has_structors: [constructors, destructors], code_object_version, prints_through_host }: RuntimeNeeds,
) -> String {
    let macros = [
        constructors.then(|| "RUNS_CONSTRUCTORS".into()),
        destructors.then(|| "RUNS_DESTRUCTORS".into()),
        prints_through_host.then(|| "PRINTS".into()),
        code_object_version.map(|version| format!("CODE_OBJECT_VERSION {version}")),
    ];
    String::from_iter(macros.into_iter().flatten().map(|each| format!("#define {each}\n"))) + &join(RUNTIME)
}

pub fn math() -> String {
    join(MATH)
}

/// Whether `math.cpp` defines the function of doubles with this name.
pub fn math_has(name: &str) -> bool {
    let mut lists = MATH[0].1.lines().filter(|line| line.starts_with("UNARY("));
    lists.any(|list| list.split(['(', ')']).skip(1).step_by(2).any(|listed| listed == name))
}

fn join(files: Files) -> String {
    let mut text = String::new();
    for (name, contents) in BASE.iter().chain(files) {
        text += &format!("#line 1 \"runtime-lib/{name}\"\n");
        for line in contents.lines() {
            text += if line.starts_with("#include") || line == "#pragma once" { "" } else { line };
            text += "\n";
        }
    }
    text
}
