//! The functions that the driver gives to device code.

use anyhow::{Result, bail};

use super::printf;
use super::view::View;
use crate::code::{Builtin, Call};
use crate::memory::Owner;

/// `frame` is the address of the caller's frame.
pub fn call(builtin: Builtin, call: &Call, frame: u64, mut view: View, output: &mut Vec<u8>) -> Result<()> {
    let mut arguments = Vec::new();
    for slot in &call.arguments {
        let mut value = [0; 8];
        let size = slot.size.min(value.len());
        value[..size].copy_from_slice(view.stack.bytes(slot.address(frame), size)?);
        arguments.push(u64::from_le_bytes(value));
    }
    let result = match (builtin, &arguments[..]) {
        (Builtin::Malloc, &[size]) => view.global.allocate(size as usize, Owner::Heap).unwrap_or(0),
        (Builtin::Free, &[0]) => 0,
        (Builtin::Free, &[address]) => view.global.free(address, Owner::Heap).map(|()| 0)?,
        (Builtin::Vprintf, &[format, packed]) => printf::print(&mut view, format, packed, output)?,
        (Builtin::AssertFail, &[condition, file, line, ..]) => {
            let (condition, file) = (view.string(condition, usize::MAX)?, view.string(file, usize::MAX)?);
            bail!("{}:{line}: assertion `{}` failed", file.escape_ascii(), condition.escape_ascii())
        }
        _ => bail!("a function of the driver is called with {} arguments", arguments.len()),
    };
    if let Some(slot) = call.results.first() {
        let size = slot.size.min(size_of_val(&result));
        view.stack.bytes(slot.address(frame), size)?.copy_from_slice(&result.to_le_bytes()[..size]);
    }
    Ok(())
}
