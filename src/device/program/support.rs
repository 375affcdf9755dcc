//! Adds what a GPU's code calls and no input defines: pieces of the support library, and the vendors' libraries.

use super::agreement;
use super::extract::Extraction;
use super::runtime::{self, LibraryPiece, PieceNeeds};
use crate::device::abi::{CODE_OBJECT_VERSION, Name, RPC_CLIENTS, is_nvidia_driver_name};
use crate::device::environment::Environment;
use crate::image::KERNEL_PREFIX;
use crate::report::diagnostics::{self, some_of};
use crate::select::{TargetId, Vendor};
use anyhow::Result;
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
            let needed = extraction.needed(|name| self.may_provide(name));
            let mut pieces: BTreeSet<_> = needed.iter().filter_map(|name| LibraryPiece::providing(name)).collect();
            // If an input defines `malloc` or `free`, our heap is left out: functions of two heaps cannot be mixed.
            let has_heap = [&b"malloc"[..], b"free"].iter().any(|name| extraction.defines(name));
            pieces.retain(|piece| !(taken.contains(piece) || *piece == LibraryPiece::HEAP && has_heap));
            if !has_sought_math && needed.iter().any(|name| runtime::is_vendors_math(name)) {
                has_sought_math = true;
                extraction.add_fallbacks(runtime::vendors_math(self.environment, self.target, self.cuda_path)?)?;
                continue;
            }
            // Whether the program prints is known only once the other pieces are there.
            if !pieces.iter().all(|piece| piece.prints()) {
                pieces.retain(|piece| !piece.prints());
            }
            if pieces.is_empty() {
                return Ok(());
            }
            let needs = PieceNeeds {
                code_object_version: agreement::image_flags(extraction.units())?.get(CODE_OBJECT_VERSION).copied(),
                prints_through_host: pieces.iter().any(|piece| piece.prints()) && self.prints(extraction, &needed),
            };
            match runtime::pieces(self.environment, self.target, &pieces, &needs) {
                Ok(inputs) => extraction.add_fallbacks(inputs)?,
                // The optimizer may yet remove the calls, as it does in the stock link.
                Err(error) => diagnostics::warning(format_args!("{}: {error:#}", self.target)),
            }
            taken.extend(pieces);
        }
    }

    fn may_provide(&self, name: &[u8]) -> bool {
        let is_from_driver = self.target.vendor() == Some(Vendor::Nvidia) && is_nvidia_driver_name(name);
        !is_from_driver && (runtime::is_vendors_math(name) || LibraryPiece::providing(name).is_some())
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
            let writers = extraction.program().filter(|unit| {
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
