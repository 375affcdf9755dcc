//! offlink's own OpenMP device runtime and support library: compiled on first use, and kept.

mod build;
mod macros;
mod math;
mod pieces;
mod sources;

pub use macros::LibraryNeeds;
pub use math::vendors_math;
pub use pieces::LibraryPiece;

use crate::device::environment::Environment;
use crate::select::{DeviceInput, TargetId};
use anyhow::{Result, ensure};
use build::LibraryCompiler;
use std::collections::BTreeSet;

const ORIGIN: &str = "offlink's OpenMP device runtime";
/// The releases whose programs have been run with it.
const RELEASES: [u32; 5] = [19, 20, 21, 22, 23];

pub fn serves(major: u32) -> bool {
    RELEASES.contains(&major)
}

/// The runtime as one bitcode module, which serves all GPUs of the target's vendor. `has_structors` says whether the
/// program has constructors, and destructors.
pub fn bundled(
    environment: &Environment,
    target: &TargetId,
    needs: &LibraryNeeds,
    has_structors: [bool; 2],
) -> Result<DeviceInput> {
    let major = environment.toolchain.llvm.major;
    ensure!(
        serves(major),
        "{ORIGIN} has not been run with LLVM {major}, whose interface may differ: compile with one of the releases \
         {RELEASES:?}, or name LLVM {major}'s own runtime with --device-runtime=PATH"
    );
    let source = sources::runtime(&macros::for_runtime(target, needs, has_structors)?);
    LibraryCompiler::find(environment, target)?.compile(ORIGIN, &source)
}

pub fn pieces(
    environment: &Environment,
    target: &TargetId,
    pieces: &BTreeSet<LibraryPiece>,
    needs: &LibraryNeeds,
) -> Result<Vec<DeviceInput>> {
    let compiler = LibraryCompiler::find(environment, target)?;
    let macros = macros::for_pieces(target, needs)?;
    let compile = |piece: &LibraryPiece| {
        compiler.compile(&format!("offlink's support library ({})", piece.0), &piece.source(&macros))
    };
    pieces.iter().map(compile).collect()
}
