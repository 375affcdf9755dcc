//! Completes a target's inputs with the libraries that are not on the host's line: those of `--device-linker`, the
//! runtimes and the support library.

use super::extract::Extraction;
use super::library_files::{self, has_nvcc_code};
use super::runtime::LibraryPiece;
use super::runtime_choice::RuntimeChooser;
use super::support::{Support, is_printing};
use super::unit::{Supplier, Unit};
use super::weak;
use crate::cli::{DeviceRuntime, Line, Source};
use crate::device::abi::{Name, is_cuda_runtime_name};
use crate::device::environment::Environment;
use crate::device::settings::Settings;
use crate::input::Search;
use crate::report::diagnostics;
use crate::select::{DeviceInput, TargetId, Vendor};
use anyhow::{Result, bail};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::path::PathBuf;

const FORTRAN_RUNTIME: &str = "flang_rt.runtime";
const CUDA_RUNTIME: &str = "libcudadevrt.a";

pub struct Libraries<'a> {
    pub environment: &'a Environment<'a>,
    pub settings: &'a Settings,
    pub target: &'a TargetId,
}

impl Libraries<'_> {
    /// Returns `own` with what it needs from libraries, and the files that are left for nvlink to read.
    pub fn complete(&self, mut own: Vec<DeviceInput>) -> Result<(Vec<Unit>, Vec<PathBuf>)> {
        let mut for_nvlink = Vec::new();
        let device_line = Line::parse(&self.settings.linker_inputs);
        let search = self.search(&device_line);
        for input in &device_line.inputs {
            let path = match input.source {
                Source::File(path) | Source::Script(path) => path.to_owned(),
                Source::Library(name) => match search.library(name, true) {
                    Some(path) => path,
                    // The driver asks for it whether or not the program needs it.
                    None if name == "ompdevice" => continue,
                    None => bail!(
                        "cannot find the device library -l{}: name its folder with -Xoffload-linker -L. Looked in:{}",
                        name.display(),
                        diagnostics::places(&search.folders)
                    ),
                },
            };
            if self.target.vendor() == Some(Vendor::Nvidia) && has_nvcc_code(&path)? {
                for_nvlink.push(path);
            } else {
                own.extend(library_files::read(&path, self.target, input.state.is_whole_archive)?);
            }
        }
        let choice = &self.environment.session.options.device_runtime;
        let mut extraction = self.extract(own.clone(), choice, &search)?;
        if matches!(choice, DeviceRuntime::Auto) && self.runtime_chooser().is_unfit(&extraction) {
            extraction = self.extract(own, &DeviceRuntime::Bundled, &search)?;
        }
        extraction.warn_of_unused_overrides();
        if self.target.vendor() == Some(Vendor::Nvidia) && for_nvlink.is_empty() {
            for_nvlink.extend(self.cuda_runtime(&extraction));
        }
        // offlink does not read nvcc's libraries, so only nvlink knows what they define.
        let unread = Vec::from_iter(for_nvlink.iter().filter(|path| !path.ends_with(CUDA_RUNTIME)));
        if !unread.is_empty() {
            self.warn_of_displaced_definitions(&extraction, &unread);
        }
        if self.target.vendor() != Some(Vendor::Cpu) {
            weak::settle_absent(self.environment.toolchain.llvm, &mut extraction, !unread.is_empty())?;
        }
        let units = extraction.finish(&self.settings.kept_symbols);
        for runtime in units.iter().filter(|unit| unit.is_runtime()) {
            self.runtime_chooser().check_release(runtime)?;
            if self.environment.session.options.verbose {
                diagnostics::print(format_args!(" # {} uses {}", self.target, runtime.input.origin));
            }
        }
        Ok((units, for_nvlink))
    }

    fn extract(&self, own: Vec<DeviceInput>, choice: &DeviceRuntime, search: &Search) -> Result<Extraction<'_>> {
        let is_gpu = self.target.vendor() != Some(Vendor::Cpu);
        let mut extraction = Extraction::new(self.environment);
        extraction.skips_runtimes = is_gpu && matches!(choice, DeviceRuntime::Bundled | DeviceRuntime::Path(_));
        extraction.add(own)?;
        extraction.require(&self.settings.kept_symbols)?;
        for path in self.environment.session.options.builtin_bitcode.for_triple(&self.target.triple) {
            extraction.add_fallbacks(library_files::read(path.as_ref(), self.target, true)?, Supplier::Vendor)?;
        }
        if is_gpu {
            if extraction.missing().any(|(_, name)| name.starts_with(b"_Fortran"))
                && let Some(library) = search.library(FORTRAN_RUNTIME.as_ref(), true)
            {
                extraction.add(library_files::read(&library, self.target, false)?)?;
            }
            self.runtime_chooser().add(&mut extraction, choice, search)?;
            let cuda_path = self.settings.cuda_path.as_deref();
            Support { environment: self.environment, target: self.target, cuda_path }.add(&mut extraction)?;
        }
        Ok(extraction)
    }

    fn runtime_chooser(&self) -> RuntimeChooser<'_> {
        RuntimeChooser { environment: self.environment, target: self.target }
    }

    fn warn_of_displaced_definitions(&self, extraction: &Extraction, nvcc_files: &[&PathBuf]) {
        let mut names = left_to_fallbacks(extraction);
        names.retain(|name| LibraryPiece::providing(name).is_some() && !is_printing(name));
        if !names.is_empty() {
            diagnostics::warning(format_args!(
                "{}: offlink's support library supplies {}, even if nvcc's code in {} has a definition: to use such a \
                 definition, rename it or compile it with clang",
                self.target,
                diagnostics::some_of(names.iter().map(|name| diagnostics::demangle(name))),
                diagnostics::some_of(nvcc_files.iter().map(|path| path.display()))
            ));
        }
    }

    /// `libcudadevrt.a` from the host's line, if device code needs it, as kernels that launch kernels do. nvcc takes it
    /// from there too.
    fn cuda_runtime(&self, extraction: &Extraction) -> Option<PathBuf> {
        let library = self.environment.host.files.iter().find(|path| path.ends_with(CUDA_RUNTIME))?;
        extraction.missing().any(|(_, name)| is_cuda_runtime_name(name)).then(|| library.clone())
    }

    fn search(&self, device_line: &Line) -> Search {
        let mut search = Search::new(device_line);
        if let Some(prefix) = &self.environment.toolchain.installation.prefix {
            let resources = prefix.join(format!("lib/clang/{}/lib", self.environment.toolchain.llvm.major));
            let triples = BTreeSet::from([self.target.triple.clone(), self.target.triple.replace("amdgcn", "amdgpu")]);
            for folder in [prefix.join("lib"), resources] {
                search.folders.extend(triples.iter().map(|triple| folder.join(triple)));
            }
        }
        search
    }
}

/// The names that the program refers to, and that only fallbacks define.
fn left_to_fallbacks(extraction: &Extraction) -> BTreeSet<Name> {
    let own = || extraction.units().filter(|unit| unit.is_own());
    let fallbacks = extraction.units().filter(|unit| unit.is_fallback());
    let mut offered: FxHashSet<_> = fallbacks.flat_map(Unit::definitions).collect();
    own().flat_map(Unit::definitions).for_each(|name| _ = offered.remove(name));
    let names = own().flat_map(|unit| &unit.summary.symbols).map(|symbol| &symbol.name);
    names.filter(|name| offered.contains(name)).cloned().collect()
}
