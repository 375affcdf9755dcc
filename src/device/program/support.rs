//! Adds what a GPU's code calls and no input defines: pieces of the support library, and the vendors' libraries.

use super::agreement;
use super::extract::Extraction;
use super::runtime::{self, LibraryNeeds, LibraryPiece};
use super::unit::Supplier;
use crate::device::abi::{Name, RPC_CLIENTS, is_math_entry, is_nvidia_driver_name};
use crate::device::environment::Environment;
use crate::image::KERNEL_PREFIX;
use crate::report::diagnostics::{self, some_of};
use crate::select::{TargetId, Vendor};
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::Path;

/// The functions that print text which the program has asked for.
const PRINTING: [&str; 4] = ["printf", "puts", "putchar", "__offlink_print"];
/// The functions that print as they end a kernel, or on behalf of the OpenMP runtime.
const REPORTING: [&str; 4] = ["__llvm_omp_vprintf", "__assert_fail", "__kmpc_error", "__offlink_stop"];

pub fn is_printing(name: &[u8]) -> bool {
    PRINTING.iter().chain(&REPORTING).any(|own| own.as_bytes() == name)
}

pub struct Support<'a> {
    pub environment: &'a Environment<'a>,
    pub target: &'a TargetId,
    pub cuda_path: Option<&'a Path>,
}

impl Support<'_> {
    /// Adds pieces in rounds, since pieces need each other. For a program that lacks nothing, this compiles nothing.
    pub fn add(&self, extraction: &mut Extraction) -> Result<()> {
        let (mut taken, mut has_sought_math) = (BTreeSet::new(), false);
        loop {
            let needed = needed_names(extraction, |name| self.may_provide(name));
            let mut pieces: BTreeSet<_> = needed.iter().filter_map(|name| LibraryPiece::providing(name)).collect();
            // If an input defines `malloc` or `free`, our heap is left out: functions of two heaps cannot be mixed.
            let has_heap = [&b"malloc"[..], b"free"].iter().any(|name| extraction.defines(name));
            pieces.retain(|piece| !(taken.contains(piece) || *piece == LibraryPiece::HEAP && has_heap));
            if !has_sought_math && needed.iter().any(|name| is_math_entry(name)) {
                has_sought_math = true;
                let math = runtime::vendors_math(self.environment, self.target, self.cuda_path)?;
                extraction.add_fallbacks(math, Supplier::Vendor)?;
                continue;
            }
            // Whether the program prints is known only once the other pieces are there.
            if !pieces.iter().all(|piece| piece.prints()) {
                pieces.retain(|piece| !piece.prints());
            }
            if pieces.is_empty() {
                return Ok(());
            }
            let needs = LibraryNeeds {
                code_object_version: agreement::code_object_version(extraction.units())?,
                prints_through_host: pieces.iter().any(|piece| piece.prints()) && self.prints(extraction, &needed),
            };
            match runtime::pieces(self.environment, self.target, &pieces, &needs) {
                Ok(inputs) => extraction.add_fallbacks(inputs, Supplier::Offlink)?,
                // The optimizer may yet remove the calls, as it does in the stock link.
                Err(error) => diagnostics::warning(format_args!("{}: {error:#}", self.target)),
            }
            taken.extend(pieces);
        }
    }

    fn may_provide(&self, name: &[u8]) -> bool {
        let is_from_driver = self.target.vendor() == Some(Vendor::Nvidia) && is_nvidia_driver_name(name);
        !is_from_driver && (is_math_entry(name) || LibraryPiece::providing(name).is_some())
    }

    /// Whether libomptarget is to print for the pieces.
    fn prints(&self, extraction: &Extraction, needed: &BTreeSet<Name>) -> bool {
        if self.target.vendor() != Some(Vendor::Amd) {
            return false;
        }
        let mut symbols = extraction.units().flat_map(|unit| &unit.summary.symbols);
        let is_openmp =
            extraction.runtime().is_some() || symbols.any(|symbol| symbol.name.starts_with(KERNEL_PREFIX.as_bytes()));
        if is_openmp && runtime::serves(self.environment.toolchain.llvm.major) {
            let has_client = RPC_CLIENTS.iter().any(|name| extraction.defines(name.as_bytes()));
            return has_client || needed.iter().any(|name| is_printing(name));
        }
        if PRINTING.iter().any(|name| needed.contains(name.as_bytes())) {
            let is_stream =
                |name: &[u8]| LibraryPiece::providing(name) == Some(LibraryPiece("c/streams.cpp")) || is_printing(name);
            let writers = extraction.units().filter(|unit| unit.is_own()).filter(|unit| {
                unit.summary.symbols.iter().any(|symbol| symbol.is_required() && is_stream(&symbol.name))
            });
            diagnostics::warning(format_args!(
                "{}: what {} writes with puts, fprintf and the like is lost, since only OpenMP programs can have the host \
                 print that: use HIP's printf",
                self.target,
                some_of(writers.map(|unit| &unit.input.origin))
            ));
        }
        false
    }
}

/// The missing names that `is_wanted` accepts, without those that only unused code of a library refers to.
fn needed_names(extraction: &Extraction, is_wanted: impl Fn(&[u8]) -> bool) -> BTreeSet<Name> {
    let is_needed = |name: &[u8]| !extraction.defines(name) && is_wanted(name);
    // LLVM adds the calls that attributes name as it generates code.
    let is_hook = |word: &&Name| word.starts_with(b"__cyg_profile_") || ***word == *b"mcount";
    let hooks = extraction.symbols().flat_map(|(_, symbol)| &symbol.assembly).filter(is_hook);
    let mut needed: BTreeSet<_> = hooks.filter(|name| is_needed(name)).cloned().collect();
    if !extraction.missing().any(|(_, name)| is_wanted(name)) {
        return needed;
    }
    // The search starts at the program's declarations, and goes on through the libraries' definitions.
    let units = Vec::from_iter(extraction.units());
    let (mut pending, mut in_libraries) = (Vec::new(), FxHashMap::default());
    for (at, unit) in units.iter().enumerate() {
        let is_own = unit.is_own();
        for (id, symbol) in unit.summary.symbols.iter_enumerated() {
            if is_own && !symbol.is_emitted() {
                pending.push((at, id));
            } else if !is_own && symbol.is_global_definition() {
                in_libraries.entry(&symbol.name).or_insert((at, id));
            }
        }
    }
    let mut seen = FxHashSet::default();
    while let Some((at, id)) = pending.pop() {
        let symbol = &units[at].summary.symbols[id];
        // LLVM's runtime names `stdout` in assertions that fold away. Adding our `stdout` for those would make every
        // program seem to print.
        let is_for_assertions = *symbol.name == *b"stdout" && units[at].is_runtime();
        if symbol.is_required() && is_needed(&symbol.name) && !is_for_assertions {
            needed.insert(symbol.name.clone());
        }
        let definition = in_libraries.get(&symbol.name).copied().filter(|_| !symbol.is_emitted());
        let references = symbol.references.iter().map(|reference| (at, reference.symbol));
        pending.extend(references.chain(definition).filter(|&next| seen.insert(next)));
    }
    needed
}
