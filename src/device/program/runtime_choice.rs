//! Chooses a target's OpenMP device runtime: LLVM's, one that the user names, or offlink's own.

use super::extract::Extraction;
use super::runtime::{self, LibraryNeeds};
use super::support::is_printing;
use super::unit::{Supplier, Unit};
use super::{agreement, library_files};
use crate::cli::DeviceRuntime;
use crate::device::abi::{LIBC_PRINT, NVIDIAS_STRUCTOR_KERNELS, is_runtime_name};
use crate::device::environment::Environment;
use crate::format::bitcode;
use crate::input::Search;
use crate::report::diagnostics;
use crate::select::{TargetId, Vendor};
use anyhow::{Context, Result, bail, ensure};

/// The file of LLVM's device runtime: a host archive up to LLVM 20, and a device archive since.
const RUNTIME_FILES: [&str; 2] = ["libomptarget.devicertl.a", "libompdevice.a"];

pub struct RuntimeChooser<'a> {
    pub environment: &'a Environment<'a>,
    pub target: &'a TargetId,
}

impl RuntimeChooser<'_> {
    /// Adds the runtime that `choice` names, if the program needs one and has none.
    pub fn add(&self, extraction: &mut Extraction, choice: &DeviceRuntime, search: &Search) -> Result<()> {
        if let Some(linked) = extraction.runtime() {
            let origin = &linked.input.origin;
            ensure!(
                !extraction.skips_runtimes,
                "{origin} is an OpenMP device runtime, and --device-runtime chooses another: leave one of them out"
            );
        }
        let Some(user) = user_of_missing_runtime(extraction).map(str::to_owned) else { return Ok(()) };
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
            extraction.add(library_files::read(file, self.target, false)?)?;
            if user_of_missing_runtime(extraction).is_none() {
                return Ok(());
            }
        }
        match (choice, files.first()) {
            (DeviceRuntime::Auto | DeviceRuntime::Bundled, _) => self.add_bundled(extraction).context(need),
            (_, Some(file)) => bail!(
                "{need}, but {} has no code for {}: use an LLVM that supports this GPU, or --device-runtime=bundled",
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

    fn add_bundled(&self, extraction: &mut Extraction) -> Result<()> {
        let needs = LibraryNeeds {
            code_object_version: agreement::code_object_version(extraction.units())?,
            prints_through_host: self.target.vendor() == Some(Vendor::Amd)
                && extraction.missing().any(|(_, name)| is_printing(name)),
        };
        let bundled = runtime::bundled(self.environment, self.target, &needs, has_structors(extraction))?;
        extraction.add_fallbacks(vec![bundled], Supplier::Offlink)
    }

    /// Whether the runtime that was taken cannot serve the program, so that offlink's should take its place.
    pub fn is_unfit(&self, extraction: &Extraction) -> bool {
        has_runtime_for_other_waves(extraction, &self.target.processor)
            || has_runtime_that_cannot_print(extraction)
            || has_runtime_with_gaps(extraction, self.environment.toolchain.llvm.major)
    }

    /// OpenMPOpt knows the runtime's functions and variables only as its own release has them.
    pub fn check_release(&self, runtime: &Unit) -> Result<()> {
        let (own, origin) = (self.environment.toolchain.llvm.major, &runtime.input.origin);
        let major = bitcode::llvm_major(runtime.input.code).unwrap_or(own);
        ensure!(
            major == own,
            "the OpenMP device runtime {origin} is from LLVM {major}, and the program from LLVM {own}: name the folder \
             of LLVM {own}'s runtime with -L, compile with clang {major}, or use --device-runtime=bundled"
        );
        Ok(())
    }
}

/// An input that calls the OpenMP runtime, if no input provides it.
fn user_of_missing_runtime<'e>(extraction: &'e Extraction) -> Option<&'e str> {
    let (user, _) = extraction.missing().find(|(_, name)| is_runtime_name(name))?;
    extraction.runtime().is_none().then_some(&*user.input.origin)
}

/// Whether any input taken has constructors, and whether any has destructors. In a cubin, the sign is the kernel that
/// runs them.
fn has_structors(extraction: &Extraction) -> [bool; 2] {
    [0, 1].map(|list| {
        extraction.defines(NVIDIAS_STRUCTOR_KERNELS[list].as_bytes())
            || extraction.units().any(|unit| !unit.summary.structors[list].is_empty())
    })
}

/// LLVM 19 has a runtime for each GPU, for its usual wave size alone.
fn has_runtime_for_other_waves(extraction: &Extraction, processor: &str) -> bool {
    let program = extraction.units().filter(|unit| !unit.is_runtime());
    agreement::unusual_wave_size(program, processor) != agreement::unusual_wave_size(extraction.units(), processor)
}

/// On amdgcn, LLVM 19's runtime leaves printing to a GPU C library, which the link may lack.
fn has_runtime_that_cannot_print(extraction: &Extraction) -> bool {
    let mut symbols = extraction.units().filter(|unit| !unit.is_runtime()).flat_map(|unit| &unit.summary.symbols);
    extraction.missing().any(|(unit, name)| unit.is_runtime() && name == LIBC_PRINT.as_bytes())
        && symbols.any(|symbol| symbol.is_required() && is_printing(&symbol.name))
}

/// LLVM's runtime lacks some routines. It has no `realloc` either, since neither its own heap on amdgcn nor that of
/// NVIDIA's driver can tell a block's size.
fn has_runtime_with_gaps(extraction: &Extraction, major: u32) -> bool {
    let is_from_toolchain = |runtime: &Unit| {
        runtime.supplier != Supplier::Offlink && bitcode::llvm_major(runtime.input.code) == Some(major)
    };
    // Pieces of the support library lack only the `__kmpc_link_` names, which the link defines with any runtime.
    let lacks_routine = || extraction.missing().any(|(unit, name)| has_program_code(unit) && is_runtime_name(name));
    runtime::serves(major)
        && extraction.runtime().is_some_and(is_from_toolchain)
        && (lacks_routine() || needs_offlinks_realloc(extraction))
}

/// Whether the program calls `realloc` and no input but offlink's defines it. `missing()` cannot tell, since the support
/// library's heap may have been added already.
fn needs_offlinks_realloc(extraction: &Extraction) -> bool {
    let mentions = || extraction.symbols().filter(|(_, symbol)| *symbol.name == *b"realloc");
    mentions().any(|(unit, symbol)| has_program_code(unit) && symbol.is_required())
        && !mentions().any(|(unit, symbol)| unit.supplier != Supplier::Offlink && symbol.is_global_definition())
}

/// Unlike `Unit::is_own`, this counts the files of `--builtin-bitcode`.
fn has_program_code(unit: &Unit) -> bool {
    unit.supplier != Supplier::Offlink && !unit.is_runtime()
}
