//! Device libraries that are not on the host line: those of `--device-linker`, and the OpenMP runtime.

use super::agreement;
use super::extract::Extraction;
use super::runtime;
use super::support::{Support, is_printing};
use super::unit::Unit;
use crate::cli::{DeviceRuntime, Line, Source};
use crate::device::abi::{CODE_OBJECT_VERSION, LIBC_PRINT, is_cuda_runtime_name, is_runtime_name};
use crate::device::environment::Environment;
use crate::device::settings::Settings;
use crate::format::{Format, bitcode};
use crate::input::{self, HostObject, Search};
use crate::report::diagnostics;
use crate::select::{self, DeviceInput, TargetId, Vendor};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The file of LLVM's device runtime: a host archive up to LLVM 20, and a device archive since.
const RUNTIME_FILES: [&str; 2] = ["libomptarget.devicertl.a", "libompdevice.a"];
const FORTRAN_RUNTIME: &str = "flang_rt.runtime";
const CUDA_RUNTIME: &str = "libcudadevrt.a";

pub struct Libraries<'a> {
    pub environment: &'a Environment<'a>,
    pub settings: &'a Settings,
    pub target: &'a TargetId,
}

impl Libraries<'_> {
    /// All inputs of the target's link: `own`, and what they need from libraries. Then the files that are left to nvlink.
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
            if self.target.vendor() == Some(Vendor::Nvidia) && self.is_nvccs(&path)? {
                for_nvlink.push(path);
            } else {
                own.extend(self.read(&path, input.state.is_whole_archive)?);
            }
        }
        let choice = &self.environment.session.options.device_runtime;
        let mut extraction = self.extract(own.clone(), choice, &search)?;
        let is_unfit = || {
            self.has_runtime_for_other_waves(&extraction)
                || has_runtime_that_cannot_print(&extraction)
                || has_runtime_with_gaps(&extraction, self.environment.toolchain.llvm.major)
        };
        if matches!(choice, DeviceRuntime::Auto) && is_unfit() {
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
            extraction.settle_absent_weak_symbols(!unread.is_empty())?;
        }
        let units = extraction.finish(&self.settings.kept_symbols);
        for runtime in units.iter().filter(|unit| unit.is_runtime()) {
            self.check_release(runtime)?;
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
            extraction.add_fallbacks(self.read(path.as_ref(), true)?)?;
        }
        if is_gpu {
            if extraction.missing().any(|(_, name)| name.starts_with(b"_Fortran"))
                && let Some(toolchains) = search.library(FORTRAN_RUNTIME.as_ref(), true)
            {
                extraction.add(self.read(&toolchains, false)?)?;
            }
            self.add_runtime(&mut extraction, choice, search)?;
            let cuda_path = self.settings.cuda_path.as_deref();
            Support { environment: self.environment, target: self.target, cuda_path }.add(&mut extraction)?;
        }
        Ok(extraction)
    }

    fn warn_of_displaced_definitions(&self, extraction: &Extraction, nvccs: &[&PathBuf]) {
        let mut names = extraction.left_to_fallbacks();
        names.retain(|name| runtime::LibraryPiece::providing(name).is_some() && !is_printing(name));
        if !names.is_empty() {
            diagnostics::warning(format_args!(
                "{}: offlink's support library supplies {}, even if nvcc's code in {} has a definition: to use such a \
                 definition, rename it or compile it with clang",
                self.target,
                diagnostics::some_of(names.iter().map(|name| diagnostics::demangle(name))),
                diagnostics::some_of(nvccs.iter().map(|path| path.display()))
            ));
        }
    }

    /// `libcudadevrt.a` from the host's line, if device code needs it, as kernels that launch kernels do. nvcc takes it
    /// from there too.
    fn cuda_runtime(&self, extraction: &Extraction) -> Option<PathBuf> {
        let library = self.environment.host.files.iter().find(|path| path.ends_with(CUDA_RUNTIME))?;
        extraction.missing().any(|(_, name)| is_cuda_runtime_name(name)).then(|| library.clone())
    }

    /// LLVM 19 has a runtime for each GPU, for its usual wave size alone.
    fn has_runtime_for_other_waves(&self, extraction: &Extraction) -> bool {
        let (processor, program) = (&self.target.processor, extraction.units().filter(|unit| !unit.is_runtime()));
        agreement::unusual_wave_size(program, processor) != agreement::unusual_wave_size(extraction.units(), processor)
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

    fn add_runtime(&self, extraction: &mut Extraction, choice: &DeviceRuntime, search: &Search) -> Result<()> {
        if let Some(linked) = extraction.runtime() {
            let origin = &linked.input.origin;
            ensure!(
                !extraction.skips_runtimes,
                "{origin} is an OpenMP device runtime: leave it or --device-runtime out"
            );
        }
        let Some(user) = extraction.user_of_missing_runtime().map(str::to_owned) else { return Ok(()) };
        let need = format!("{user} needs the OpenMP device runtime");
        let folders = [
            search.folders.clone(),
            self.environment.host.library_folders.clone(),
            self.environment.toolchain.library_folders(),
        ]
        .concat();
        let files = match choice {
            DeviceRuntime::Bundled => Vec::new(),
            DeviceRuntime::Path(file) => vec![file.clone()],
            _ => {
                let places = folders.iter().flat_map(|folder| RUNTIME_FILES.map(|name| folder.join(name)));
                places.filter(|file| file.is_file()).collect()
            }
        };
        extraction.skips_runtimes = false;
        for file in &files {
            extraction.add(self.read(file, false)?)?;
            if extraction.user_of_missing_runtime().is_none() {
                return Ok(());
            }
        }
        match (choice, files.first()) {
            (DeviceRuntime::Auto | DeviceRuntime::Bundled, _) => self.add_bundled_runtime(extraction).context(need),
            (_, Some(file)) => bail!(
                "{need}, and {} holds none for {}: use an LLVM that supports this GPU, or --device-runtime=bundled",
                file.display(),
                self.target
            ),
            (_, None) => bail!(
                "{need} of LLVM {}: install it (Debian has one only for LLVM 19, in libomp-19-dev), name its folder \
                 with -L, or use --device-runtime=bundled. Looked for {} in:{}",
                self.environment.toolchain.llvm.major,
                RUNTIME_FILES.join(" and "),
                diagnostics::places(&folders)
            ),
        }
    }

    fn add_bundled_runtime(&self, extraction: &mut Extraction) -> Result<()> {
        let needs = runtime::RuntimeNeeds {
            has_structors: extraction.has_structors(),
            code_object_version: agreement::image_flags(extraction.units())?.get(CODE_OBJECT_VERSION).copied(),
            prints_through_host: self.target.vendor() == Some(Vendor::Amd)
                && extraction.missing().any(|(_, name)| is_printing(name)),
        };
        extraction.add_fallbacks(vec![runtime::bundled(self.environment, self.target, needs)?])
    }

    /// OpenMPOpt knows the runtime's functions and variables only as its own release has them.
    fn check_release(&self, runtime: &Unit) -> Result<()> {
        let (own, origin) = (self.environment.toolchain.llvm.major, &runtime.input.origin);
        let major = bitcode::llvm_major(runtime.input.code).unwrap_or(own);
        ensure!(
            major == own,
            "the OpenMP device runtime {origin} is from LLVM {major}, and the program from LLVM {own}: name the folder \
             of LLVM {own}'s runtime with -L, compile with clang {major}, or use --device-runtime=bundled"
        );
        Ok(())
    }

    /// Whether the file has device code from nvcc, as CUDA's `libcudadevrt.a` does.
    fn is_nvccs(&self, path: &Path) -> Result<bool> {
        let read = |member| HostObject::read(member, &Line::default());
        Ok(input::members_of(path)?.into_iter().any(|member| read(member).is_ok_and(|object| object.is_nvccs())))
    }

    /// A member holds device code either as it is, or embedded in a host object.
    fn read(&self, path: &Path, is_whole_archive: bool) -> Result<Vec<DeviceInput>> {
        let mut inputs = Vec::new();
        for member in input::members_of(path)? {
            let is_lazy = member.is_in_archive && !is_whole_archive;
            let object = HostObject::read(member.clone(), &Line::default())?;
            if !object.images.is_empty() {
                inputs.extend(select::device_inputs(&object, self.target, is_lazy));
            } else if !member.is_in_archive || Format::of(member.bytes) != Format::Other {
                inputs.push(DeviceInput { origin: member.origin, code: member.bytes, features: Vec::new(), is_lazy });
            }
        }
        Ok(inputs)
    }
}

/// LLVM's runtime lacks some routines, and on amdgcn has a heap that cannot tell a block's size.
fn has_runtime_with_gaps(extraction: &Extraction, major: u32) -> bool {
    let is_toolchains =
        |runtime: &Unit| !runtime.is_offlinks() && bitcode::llvm_major(runtime.input.code) == Some(major);
    runtime::serves(major)
        && extraction.runtime().is_some_and(is_toolchains)
        && extraction.missing().any(|(unit, name)| (is_runtime_name(name) || name == b"realloc") && !unit.is_runtime())
}

/// On amdgcn, LLVM 19's runtime leaves printing to a GPU C library, which the link may lack.
fn has_runtime_that_cannot_print(extraction: &Extraction) -> bool {
    let mut symbols = extraction.units().filter(|unit| !unit.is_runtime()).flat_map(|unit| &unit.summary.symbols);
    extraction.missing().any(|(unit, name)| unit.is_runtime() && name == LIBC_PRINT.as_bytes())
        && symbols.any(|symbol| symbol.is_required() && is_printing(&symbol.name))
}
