//! The macros through which the runtime and the support library learn about the program.

use super::math::isa_version;
use crate::select::{TargetId, Vendor};
use anyhow::{Context, Result};
use bytesize::ByteSize;
use std::env;

const HEAP_VARIABLE: &str = "OFFLINK_DEVICE_HEAP";
const USUAL_HEAP: ByteSize = ByteSize::mib(16);
const HEAP_SIZES: std::ops::RangeInclusive<ByteSize> = ByteSize::kib(4)..=ByteSize::gib(1);

/// What both must know of the program.
pub struct LibraryNeeds {
    pub code_object_version: Option<u32>,
    /// Whether libomptarget must print for it.
    pub prints_through_host: bool,
}

pub fn for_runtime(target: &TargetId, needs: &LibraryNeeds, has_structors: [bool; 2]) -> Result<Vec<String>> {
    let [constructors, destructors] = has_structors;
    let mut macros = common(needs, heap_size(target)?);
    macros.extend(constructors.then(|| "RUNS_CONSTRUCTORS".into()));
    macros.extend(destructors.then(|| "RUNS_DESTRUCTORS".into()));
    Ok(macros)
}

/// The heap always has a size here, since its piece is taken only where the driver's heap will not do.
pub fn for_pieces(target: &TargetId, needs: &LibraryNeeds) -> Result<Vec<String>> {
    let mut macros = common(needs, heap_size(target)?.or(Some(USUAL_HEAP)));
    if target.vendor() == Some(Vendor::Amd) {
        macros.push(format!("ISA_VERSION {}", isa_version(&target.processor).unwrap_or(0)));
    }
    Ok(macros)
}

fn common(needs: &LibraryNeeds, heap: Option<ByteSize>) -> Vec<String> {
    let macros = [
        heap.map(|size| format!("HEAP_BYTES {}", size.as_u64())),
        needs.code_object_version.map(|version| format!("CODE_OBJECT_VERSION {version}")),
        needs.prints_through_host.then(|| "PRINTS".into()),
    ];
    macros.into_iter().flatten().collect()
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
