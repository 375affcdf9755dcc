//! The OpenMP libraries that a compiler leaves out when it does not know that the link offloads.

use crate::cli::{Line, Mode, Options};
use crate::format::offload_binary::Language;
use crate::input::{Inputs, Search};
use crate::report::diagnostics;
use crate::select::{Selection, Vendor};
use crate::toolchain::{Toolchain, openmp_packages};
use anyhow::{Result, bail, ensure};
use std::ffi::OsString;

/// The linker arguments for those that the line lacks. They go first on the line, so that gcc's libgomp does not
/// take the place of libomp.
pub fn arguments(
    options: &Options,
    toolchain: &Toolchain,
    line: &Line,
    inputs: &Inputs,
    selection: &Selection,
) -> Result<Vec<OsString>> {
    let is_needed = if line.is_relocatable() {
        // The output takes no libraries, but a CPU's image does.
        selection.groups.iter().any(|group| group.target.vendor() == Some(Vendor::Cpu))
    } else {
        options.mode != Mode::Wrapper && selection.languages().contains(&Language::OpenMp)
    };
    if !is_needed {
        return Ok(Vec::new());
    }
    let has_openmp = inputs.has_library("libomp") || inputs.has_library("libiomp5");
    let lacking = [("omp", has_openmp), ("omptarget", inputs.has_library("libomptarget"))];
    let mut search = Search::new(line);
    let own_folders = search.folders.len();
    search.folders.extend(toolchain.library_folders());
    let mut arguments = Vec::<OsString>::new();
    for (name, _) in lacking.into_iter().filter(|(_, is_there)| !is_there) {
        let Some(library) = search.library(name.as_ref(), false) else {
            let (major, places) = (toolchain.llvm.major, diagnostics::places(&search.folders));
            bail!(
                "cannot find lib{name}.so: install the OpenMP libraries of LLVM {major} (Debian: {}), or name its folder \
                 with -L. Looked in:{places}",
                openmp_packages(major)
            );
        };
        ensure!(
            !line.inputs.iter().all(|input| input.state.is_static) || library.extension() != Some("so".as_ref()),
            "-static asks for archives, but there is only the shared library {}: link without it",
            library.display()
        );
        if let Some(folder) =
            library.parent().filter(|folder| !search.folders[..own_folders].iter().any(|own| own == folder))
        {
            arguments.extend(["-rpath".into(), folder.into()]);
        }
        arguments.extend(["--push-state".into(), "--no-as-needed".into(), library.into(), "--pop-state".into()]);
    }
    Ok(arguments)
}
