//! Removes the cases of LLVM's device runtime for argument counts that none of the part's parallel regions has.
//!
//! The runtime calls a region through switches with a case for each count up to 64, which make up most of a
//! part's instructions. Inlining would drop the unused cases, but only after OpenMPOpt has analysed them all.

use crate::ffi::llvm::{Global, Module, Switch, Value, ValueKind};

/// OpenMPOpt adds no calls to functions with this prefix, so the calls in the module are all there will be.
const PARALLEL_PREFIX: &str = "__kmpc_parallel_";

pub fn prune(module: &mut Module) {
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

/// The constants that calls pass as the argument at `position`. None unless every use of the function is such a call.
pub fn values_passed(function: Global, position: usize) -> Option<Vec<u64>> {
    let value = |user: Value| match user.kind() {
        ValueKind::Call(call) if call.arguments().all(|argument| argument != function.value()) => {
            call.arguments().nth(position)?.as_integer()
        }
        _ => None,
    };
    function.value().users().map(value).collect()
}
