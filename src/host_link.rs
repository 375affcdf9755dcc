//! The few facts about the host's link that device links and their wrapping depend on.

use crate::cli::ld_syntax::joined;
use crate::cli::{Line, Source};
use crate::input::{Inputs, Search};
use crate::toolchain::HostLinker;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct HostLink {
    pub output: PathBuf,
    pub is_relocatable: bool,
    pub library_folders: Vec<PathBuf>,
    pub linker: PathBuf,
    pub sysroot: Option<PathBuf>,
    /// Linker arguments for the host's libraries, which device code on the CPU may call too.
    pub libraries: Vec<OsString>,
    /// All that the host linker reads, where that is known. An undefined device symbol may be explained by them.
    pub files: Vec<PathBuf>,
}

impl HostLink {
    /// For a device link after which the compiler runs the host linker itself.
    pub fn only_named(output: &Path) -> HostLink {
        HostLink { output: output.into(), ..HostLink::default() }
    }

    /// `runtime` has the arguments for the OpenMP libraries that the line lacks.
    pub fn new(line: &Line, linker: &HostLinker, inputs: &Inputs, runtime: &[OsString]) -> HostLink {
        HostLink {
            output: line.output().into(),
            is_relocatable: line.is_relocatable(),
            library_folders: Search::new(line).folders,
            linker: linker.path.clone(),
            sysroot: line.sysroot.map(Into::into),
            libraries: [runtime, &libraries(line, linker)].concat(),
            files: inputs.files.clone(),
        }
    }
}

fn libraries(line: &Line, linker: &HostLinker) -> Vec<OsString> {
    let is_library = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        name.ends_with(b".a") || name.ends_with(b".so") || memchr::memmem::find(name, b".so.").is_some()
    };
    let folders = line.library_folders.iter().map(|folder| joined("-L", folder));
    let run_paths = line.run_paths.iter().map(|folder| joined("-rpath=", folder));
    let libraries = line.inputs.iter().filter_map(|input| match input.source {
        Source::Library(name) => Some(joined("-l", name)),
        Source::File(path) if is_library(path) => Some(path.into()),
        Source::File(_) | Source::Script(_) => None,
    });
    let libraries: Vec<_> = libraries.filter(|word| linker.takes(word)).collect();
    // A second copy of a sanitizer's runtime would abort the program. The image finds the host's when it is loaded.
    let is_sanitizer = |word: &OsString| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        let runtime = name.strip_prefix("libclang_rt.").filter(|_| name.ends_with(".a"));
        runtime.is_some_and(|runtime| runtime.contains("san") && !runtime.starts_with("asan_static"))
    };
    let leave_undefined = libraries.iter().any(is_sanitizer).then(|| "--unresolved-symbols=ignore-all".into());
    folders
        .chain(run_paths)
        .chain(libraries.into_iter().filter(|word| !is_sanitizer(word)))
        .chain(leave_undefined)
        .collect()
}
