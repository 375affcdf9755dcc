//! Adds definitions of our own to a part.

use crate::ffi::llvm::{Context, Linkage, Module, TargetMachine};
use anyhow::Result;

/// Links `text`, which is IR, into the part, and then internalizes every global whose name starts with `prefix`.
pub fn supply<'c>(
    context: &'c Context,
    machine: &TargetMachine,
    part: &mut Module<'c>,
    text: &str,
    prefix: &str,
) -> Result<()> {
    let mut supplied = context.parse_text_with_names(text)?;
    machine.adopt(&mut supplied);
    part.link(supplied)?;
    for global in part.globals().into_iter().filter(|global| global.name_starts_with(prefix)) {
        global.set_linkage(Linkage::Internal);
    }
    Ok(())
}
