//! offlink's own OpenMP device runtime and support library: compiled on first use, and kept.

mod build;
mod empty;
mod math;
mod pieces;
mod sources;

pub use empty::write_empty_runtimes;
pub use math::vendors_math;
pub use pieces::LibraryPiece;
pub use sources::RuntimeNeeds;

use crate::device::environment::Environment;
use crate::select::{DeviceInput, TargetId, Vendor};
use anyhow::{Context, Result, ensure};
use build::LibraryCompiler;
use bytesize::ByteSize;
use std::collections::BTreeSet;
use std::env;

const ORIGIN: &str = "offlink's OpenMP device runtime";
/// The releases whose programs have been run with it.
const RELEASES: [u32; 5] = [19, 20, 21, 22, 23];

const HEAP_VARIABLE: &str = "OFFLINK_DEVICE_HEAP";
const USUAL_HEAP: ByteSize = ByteSize::mib(16);
const HEAP_SIZES: std::ops::RangeInclusive<ByteSize> = ByteSize::kib(4)..=ByteSize::gib(1);

pub fn serves(major: u32) -> bool {
    RELEASES.contains(&major)
}

/// The runtime as one bitcode module, which serves all GPUs of the target's vendor.
pub fn bundled(environment: &Environment, target: &TargetId, needs: RuntimeNeeds) -> Result<DeviceInput> {
    let major = environment.toolchain.llvm.major;
    ensure!(
        serves(major),
        "{ORIGIN} has not been run with LLVM {major}, whose interface may differ: compile with one of the releases \
         {RELEASES:?}, or name LLVM {major}'s own runtime with --device-runtime=PATH"
    );
    let heap = heap_size(target)?.map(|size| format!("-DHEAP_BYTES={}", size.as_u64()));
    LibraryCompiler::find(environment, target)?.compile(ORIGIN, &sources::runtime(needs), heap)
}

/// What pieces of the support library must know of the program.
pub struct PieceNeeds {
    pub code_object_version: Option<u32>,
    pub prints_through_host: bool,
}

pub fn pieces(
    environment: &Environment,
    target: &TargetId,
    pieces: &BTreeSet<LibraryPiece>,
    needs: &PieceNeeds,
) -> Result<Vec<DeviceInput>> {
    let compiler = LibraryCompiler::find(environment, target)?;
    let macros = [
        Some(format!("HEAP_BYTES {}", heap_size(target)?.unwrap_or(USUAL_HEAP).as_u64())),
        (target.vendor() == Some(Vendor::Amd))
            .then(|| format!("ISA_VERSION {}", math::isa_version(&target.processor).unwrap_or(0))),
        needs.code_object_version.map(|version| format!("CODE_OBJECT_VERSION {version}")),
        needs.prints_through_host.then(|| "PRINTS".into()),
    ];
    let macros: Vec<_> = macros.into_iter().flatten().collect();
    let compile = |piece: &LibraryPiece| {
        compiler.compile(&format!("offlink's support library ({})", piece.0), &piece.source(&macros), None)
    };
    pieces.iter().map(compile).collect()
}

/// None where the driver's `malloc` is to be used.
fn heap_size(target: &TargetId) -> Result<Option<ByteSize>> {
    let Some(text) = env::var_os(HEAP_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok((target.vendor() == Some(Vendor::Amd)).then_some(USUAL_HEAP));
    };
    let size = text.to_str().and_then(|text| text.parse().ok()).filter(|size| HEAP_SIZES.contains(size));
    size.map(Some).with_context(|| {
        let (text, least, most) = (text.display(), HEAP_SIZES.start(), HEAP_SIZES.end());
        format!("{HEAP_VARIABLE} is {text}: give a size from {least} to {most}, such as 64MiB")
    })
}
