//! Reads the device code of a library or an object that is named by its path.

use crate::cli::Line;
use crate::format::Format;
use crate::input::{self, HostObject};
use crate::select::{self, DeviceInput, TargetId};
use anyhow::Result;
use std::path::Path;

/// A member holds device code either as it is, or embedded in a host object.
pub fn read(path: &Path, target: &TargetId, is_whole_archive: bool) -> Result<Vec<DeviceInput>> {
    let mut inputs = Vec::new();
    for member in input::members_of(path)? {
        let is_lazy = member.is_in_archive && !is_whole_archive;
        let object = HostObject::read(member.clone(), &Line::default())?;
        if !object.images.is_empty() {
            inputs.extend(select::device_inputs(&object, target, is_lazy));
        } else if !member.is_in_archive || Format::of(member.bytes) != Format::Other {
            inputs.push(DeviceInput { origin: member.origin, code: member.bytes, features: Vec::new(), is_lazy });
        }
    }
    Ok(inputs)
}

/// Whether the file has device code from nvcc, as CUDA's `libcudadevrt.a` does.
pub fn has_nvcc_code(path: &Path) -> Result<bool> {
    let read = |member| HostObject::read(member, &Line::default());
    Ok(input::members_of(path)?.into_iter().any(|member| read(member).is_ok_and(|object| object.is_nvccs())))
}
