//! Finds the `scan` directives that clang compiles wrongly for GPUs. Their buffer is an array on the stack, which
//! threads cannot share.

use crate::device::abi::PARALLEL_PREFIX;
use crate::ffi::llvm::{Global, Module, Value};

/// The functions that make such an array, and start a parallel region with a loop and a block for one thread.
pub fn find<'m>(module: &'m Module) -> Vec<Global<'m>> {
    let calls = |function: Global, prefix: &str| function.callees().any(|callee| callee.name_starts_with(prefix));
    // With debug info, the region calls its own body.
    let with_callees = |region: Global<'m>| region.callees().chain([region]);
    let is_scan = |region: Global<'m>| {
        with_callees(region).any(|body| calls(body, "__kmpc_master") && calls(body, "__kmpc_for_static_init"))
    };
    let starts_scan = |function: &Global<'m>| {
        let is_parallel = |callee: Global| callee.name_starts_with(PARALLEL_PREFIX);
        let starts = function.calls().filter(|call| call.callee().as_global().is_some_and(is_parallel));
        starts.flat_map(|call| call.arguments()).filter_map(Value::as_global).any(is_scan)
    };
    let saves = module.reserved_globals().filter(|global| global.name_starts_with("llvm.stacksave"));
    let mut seen = rustc_hash::FxHashSet::default();
    let functions = saves.flat_map(|save| save.value().users()).filter_map(Value::function);
    functions.filter(|&function| seen.insert(function)).filter(starts_scan).collect()
}
