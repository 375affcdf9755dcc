//! Rewrites the weak references that no input defines. The GPUs' linkers refuse them, or leave them to a loader that
//! does.

use super::extract::Extraction;
use crate::device::abi::{is_cuda_runtime_name, is_nvidia_driver_name, starts_with_any};
use crate::ffi::llvm::{Context, Linkage, Llvm};
use anyhow::Result;

/// Start the names that the device linker defines, or that LLVM answers.
const LINKER_PREFIXES: [&str; 7] =
    ["__start_", "__stop_", "__init_array_", "__fini_array_", "__ehdr_", "__nvvm_", "_DYNAMIC"];

/// Makes such references null. If nvlink has inputs that may define them, they become strong references instead, since
/// ptxas accepts no weak ones.
pub fn settle_absent(llvm: &Llvm, extraction: &mut Extraction, nvlink_may_define: bool) -> Result<()> {
    let is_absent = |name: &[u8]| !may_be_defined(extraction, name);
    let mut changes = Vec::new();
    for (at, unit) in extraction.units().enumerate().filter(|(_, unit)| !unit.summary.is_ready_made) {
        let has_absent =
            unit.summary.symbols.iter().any(|own| own.linkage == Linkage::ExternalWeak && is_absent(&own.name));
        if has_absent && unit.is_own() {
            let context = Context::new(llvm);
            let mut module = context.parse_bitcode(unit.input.code)?;
            if nvlink_may_define {
                let weak = module.globals().into_iter().filter(|own| own.linkage() == Linkage::ExternalWeak);
                weak.filter(|own| is_absent(&own.name())).for_each(|own| own.set_linkage(Linkage::External));
            } else {
                module.remove_weak_declarations(is_absent);
            }
            changes.push((at, module.to_bitcode()));
        }
    }
    extraction.replace_code(changes)
}

fn may_be_defined(extraction: &Extraction, name: &[u8]) -> bool {
    extraction.defines(name)
        || starts_with_any(name, &LINKER_PREFIXES)
        || is_cuda_runtime_name(name)
        || is_nvidia_driver_name(name)
        || extraction.units().any(|unit| unit.summary.assembly.iter().flatten().any(|word| **word == *name))
}
