//! The vendors' math libraries, for calls that the compiler left undefined.

use super::build::LibraryCompiler;
use crate::device::environment::Environment;
use crate::select::{DeviceInput, TargetId, Vendor};
use crate::toolchain::{libdevice_places, ocml_places};
use anyhow::Result;
use std::path::Path;

/// Nothing if the library is not installed.
pub fn vendors_math(environment: &Environment, target: &TargetId, cuda: Option<&Path>) -> Result<Vec<DeviceInput>> {
    let is_amd = target.vendor() == Some(Vendor::Amd);
    let places = if is_amd { ocml_places(&environment.toolchain.installation) } else { libdevice_places(cuda) };
    let library = places.iter().find(|place| place.is_file());
    library.into_iter().map(|library| LibraryCompiler::find(environment, target)?.adopt(library)).collect()
}

/// As the ROCm libraries number it: gfx90a is 9010, and gfx1030 is 10300.
pub fn isa_version(processor: &str) -> Option<u32> {
    let digits = processor.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let rest = u32::from_str_radix(rest, 16).ok()?;
    Some(major.parse::<u32>().ok()? * 1000 + rest / 16 * 100 + rest % 16)
}

#[test]
fn processors_have_their_numbers() {
    assert_eq!(["gfx90a", "gfx942", "gfx1030"].map(isa_version), [9010, 9402, 10300].map(Some));
}
