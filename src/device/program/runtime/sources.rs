//! The files of `runtime-lib`, embedded. Each is compiled as one text with what it includes, so that no path reaches the bitcode.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../runtime-lib/", $name)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

/// All of these make the OpenMP runtime. `abi.h` comes first, or it would stand within an `#ifdef` of `host_printing.h`.
const RUNTIME: Files = files![
    "base/abi.h",
    "base/link.h",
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
    "openmp/error_directive.cpp",
    "openmp/locks.cpp",
    "openmp/reductions.cpp",
    "openmp/tasks.cpp",
    "openmp/routines.cpp",
    "openmp/extensions.cpp",
    "openmp/group_memory.cpp",
    "openmp/indirect.cpp",
    "openmp/allocators.cpp",
];
/// The pieces of the support library that the runtime holds too, since most programs that have it need them.
const IN_BOTH: [&str; 5] = ["c/heap.cpp", "c/calloc.cpp", "c/strings.cpp", "c/c_library.cpp", "cxx/new.cpp"];
pub const SUPPORT: Files = files![
    "base/aligned.h",
    "base/basics.h",
    "base/fail.h",
    "base/gpu.h",
    "base/host_printing.h",
    "base/support.h",
    "c/c_library.cpp",
    "c/calloc.cpp",
    "c/characters.cpp",
    "c/decimal.h",
    "c/exit.cpp",
    "c/format.h",
    "c/formatting.cpp",
    "c/fortify.cpp",
    "c/gnu_strings.cpp",
    "c/heap.cpp",
    "c/hooks.cpp",
    "c/numbers.cpp",
    "c/output.cpp",
    "c/sorting.cpp",
    "c/streams.cpp",
    "c/strings.cpp",
    "compiler/arithmetic.cpp",
    "compiler/atomics.cpp",
    "cxx/containers.cpp",
    "cxx/errors.cpp",
    "cxx/new.cpp",
    "cxx/nothrow.cpp",
    "cxx/statics.cpp",
    "fortran/allocation.cpp",
    "fortran/assignment.cpp",
    "fortran/characters.cpp",
    "fortran/checks.cpp",
    "fortran/components.h",
    "fortran/descriptor.h",
    "fortran/inquiry.cpp",
    "fortran/locations.cpp",
    "fortran/numbers.h",
    "fortran/numeric.cpp",
    "fortran/pointers.cpp",
    "fortran/print.cpp",
    "fortran/products.cpp",
    "fortran/reductions.cpp",
    "fortran/stop.cpp",
    "fortran/temporaries.cpp",
    "fortran/transformations.cpp",
    "math/complex.cpp",
    "math/floats.h",
    "math/math.cpp",
];

pub fn runtime(macros: &[String]) -> String {
    definitions(macros.iter()) + &join(RUNTIME.iter().map(|file| file.0).chain(IN_BOTH))
}

pub fn definitions<'a>(macros: impl Iterator<Item = &'a String>) -> String {
    macros.map(|each| format!("#define {each}\n")).collect()
}

/// The files in turn. Each header stands where it is first included.
pub fn join(names: impl IntoIterator<Item = &'static str>) -> String {
    let (mut text, mut seen) = (String::new(), Vec::new());
    names.into_iter().for_each(|name| append(name, &mut text, &mut seen));
    text
}

fn append(name: &str, text: &mut String, seen: &mut Vec<&'static str>) {
    let &(name, contents) = RUNTIME.iter().chain(SUPPORT).find(|file| file.0 == name).expect("every file is listed");
    if seen.contains(&name) {
        return;
    }
    seen.push(name);
    *text += &format!("#line 1 \"runtime-lib/{name}\"\n");
    for (number, line) in (1..).zip(contents.lines()) {
        if let Some(path) = line.strip_prefix("#include ").map(|path| path.trim_matches('"')) {
            let beside = || format!("{}/{path}", name.split('/').next().unwrap_or_default());
            append(&path.strip_prefix("../").map_or_else(beside, String::from), text, seen);
            *text += &format!("#line {number} \"runtime-lib/{name}\"\n");
        } else if line != "#pragma once" {
            *text += line;
        }
        *text += "\n";
    }
}
