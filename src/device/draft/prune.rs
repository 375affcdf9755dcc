//! Removes the cases of LLVM's device runtime for argument counts that none of the part's parallel regions has.
//!
//! The runtime calls a region through switches with a case for each count up to 64, which make up most of a
//! part's instructions. Inlining would drop the unused cases, but only after OpenMPOpt has analysed them all.

use super::call_graph::values_passed;
use crate::device::abi::PARALLEL_PREFIX;
use crate::ffi::llvm::{Module, Switch};

pub fn prune(module: &mut Module) {
    // OpenMPOpt adds no calls to these functions, so the calls in the module are all there will be.
    let entries = module.globals().into_iter().filter(|function| function.name_starts_with(PARALLEL_PREFIX));
    for function in entries.filter(|function| function.linkage().is_local()) {
        for switch in function.instructions().filter_map(Switch::new) {
            let position = function.parameters().position(|parameter| parameter == switch.condition());
            if let Some(values) = position.and_then(|position| values_passed(function, position)) {
                switch.retain_cases(|value| values.contains(&value));
            }
        }
    }
    module.remove_orphan_blocks(PARALLEL_PREFIX);
}
