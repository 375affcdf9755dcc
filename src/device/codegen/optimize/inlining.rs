//! What is inlined whatever it costs, and `--device-inline=all` and `none`.

use crate::cli::controls::{Inlining, Level};
use crate::device::abi::{Name, is_runtime_name, starts_with_any};
use crate::device::codegen::openmp;
use crate::ffi::llvm::{Attribute, Call, Global, Module, TargetMachine};
use anyhow::Result;

/// Start the names of the inner functions of LLVM's OpenMP runtime, and of those that clang makes for a runtime to
/// call.
const INNER_PREFIXES: [&str; 3] = ["_ZN4ompx", "_omp_", "__omp_"];

/// False of OpenMP's functions. OpenMPOpt needs some of them inlined and others not, so the pipeline decides about
/// those.
fn is_user_code(function: &Global) -> bool {
    let name = function.name();
    !is_runtime_name(&name) && !starts_with_any(&name, &INNER_PREFIXES)
}

/// Forces the OpenMP runtime inline, for when the inliner is held back, as at `-Oz`. The runtime's state folds away
/// only once it is inlined, which makes for less code than calling it does.
pub fn force_openmp(module: &Module) {
    force(
        module,
        module.defined_functions().filter(|function| !is_user_code(function) && !function.has(Attribute::NoInline)),
    );
}

/// Forces inline each region or loop body that just one call hands to the runtime. Inlining it copies nothing, but
/// LLVM's cost model misses that, since the address is still taken when it looks.
pub fn force_single_callbacks(module: &Module) {
    for function in module.defined_functions().filter(|each| each.linkage().is_local()) {
        let mut users = function.value().users();
        let is_single = users.next().is_some_and(|user| openmp::runs_body(user, function)) && users.next().is_none();
        if is_single && !function.has(Attribute::NoInline) {
            function.set(Attribute::AlwaysInline, true);
        }
    }
}

pub fn prepare(module: &Module, inlining: Inlining) {
    match inlining {
        Inlining::ByCost => {}
        Inlining::All => {
            // Symbols are resolved by now, so even a weak alias cannot be replaced any more.
            module.defined_functions().flat_map(Global::calls).for_each(Call::bypass_aliases);
            force(module, module.defined_functions().filter(is_user_code));
        }
        Inlining::None => module
            .defined_functions()
            .filter(|function| is_user_code(function) && !function.has(Attribute::AlwaysInline))
            .for_each(|function| function.set(Attribute::NoInline, true)),
    }
}

/// Inlines what the pipeline has left, now that OpenMPOpt is done with the runtime's calls.
pub fn inline_the_rest(machine: &TargetMachine, module: &mut Module, level: Level) -> Result<()> {
    force(module, module.defined_functions());
    let tidy = ",function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";
    machine.run_passes(module, &format!("always-inline,globaldce{}", if level == Level::O0 { "" } else { tidy }))
}

fn is_outlined(function: Global) -> bool {
    function.linkage().is_local() && memchr::memmem::find(&function.name(), b".cold.").is_some()
}

/// Has `always-inline` take these functions, whatever their source or their calls say.
pub fn force<'m>(module: &Module, functions: impl Iterator<Item = Global<'m>>) {
    // Cold code outlined from a kernel is marked as a kernel too, but has a caller.
    for function in functions.filter(|function| !function.is_gpu_kernel() || is_outlined(*function)) {
        function.set(Attribute::OptNone, false);
        function.set(Attribute::NoInline, false);
        function.set(Attribute::AlwaysInline, true);
    }
    for call in module.defined_functions().flat_map(Global::calls) {
        if call.callee().as_global().is_some_and(|callee| callee.has(Attribute::AlwaysInline)) {
            call.remove(Attribute::NoInline);
        }
    }
}

/// Inlines the functions of these names ahead of the pipeline, and no others: OpenMPOpt must still find the runtime's.
pub fn inline_only(machine: &TargetMachine, module: &mut Module, names: &[Name]) -> Result<()> {
    let is_chosen = |function: &Global| names.contains(&function.name());
    let others = module.defined_functions().filter(|each| each.has(Attribute::AlwaysInline) && !is_chosen(each));
    let others: Vec<_> = others.inspect(|each| each.set(Attribute::AlwaysInline, false)).map(Global::name).collect();
    force(module, module.defined_functions().filter(is_chosen));
    machine.run_passes(module, "always-inline")?;
    let was_marked = |function: &Global| !function.name().is_empty() && others.contains(&function.name());
    module.defined_functions().filter(was_marked).for_each(|function| function.set(Attribute::AlwaysInline, true));
    Ok(())
}
