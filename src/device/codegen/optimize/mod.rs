//! How a part is optimized.

mod barriers;
mod cold_code;
mod inlining;
mod math;
mod scalars;

pub use inlining::inline_only;

use super::openmp::has_own_runtime;
use super::workarounds::{hidden_inputs, shared_memory, stray_guards, tables, task_privates};
use crate::cli::controls::{Code, Inlining, Level};
use crate::device::abi::LIBC_PRINT;
use crate::device::settings::Optimization;
use crate::ffi::llvm::{Attribute, Module, TargetMachine};
use anyhow::{Context, Result};

/// Drops borrowed initializers and unused runtime functions, which not every pipeline does.
const SWEEP: &str = "elim-avail-extern,globaldce";
/// Has loads and stores through a kernel's arguments name global memory, which is faster than naming any memory.
/// LLVM does that for HIP when it compiles a file, but not for OpenMP, whose regions are not yet inlined then.
const USE_GLOBAL_MEMORY: &str = "function(amdgpu-promote-kernel-arguments)";

pub fn run(machine: &TargetMachine, module: &mut Module, optimization: &Optimization) -> Result<()> {
    let Code { level, math, inlining, remarks, .. } = &optimization.code;
    if remarks.are_wanted() {
        machine.prepare_remarks()?;
    }
    task_privates::pass_generic_addresses(machine, module);
    favour_size(module, *level);
    if *level == Level::Oz {
        inlining::force_openmp(module);
    }
    math::relax(module, *math);
    inlining::prepare(module, *inlining);
    if *level != Level::O0 && *inlining == Inlining::ByCost {
        inlining::force_single_callbacks(module);
    }
    let tidies_runtime = *level != Level::O0 && has_own_runtime(module);
    tables::leak_addresses(module);

    let misses_shared_memory = optimization.is_amdgcn && shared_memory::is_missed_by(machine);
    let original = (misses_shared_memory && optimization.is_full_lto()).then(|| module.duplicate());
    let passes = optimization.passes();
    stray_guards::run_passes(machine, module, &passes).with_context(|| format!("running the passes {passes}"))?;
    // Only the full LTO pipeline leaves a module ready for the code generator. It also lays out shared memory, and if
    // it may have done that wrongly, the part is optimized again by a pipeline that leaves the layout to us.
    let mut is_ready = optimization.is_full_lto();
    if let Some(original) = original.filter(|_| shared_memory::is_incomplete(module)) {
        (*module, is_ready) = (original, false);
        stray_guards::run_passes(machine, module, &format!("default<O{}>", level.number()))?;
    }
    tables::drop_leaks(module);

    if *inlining == Inlining::All {
        inlining::inline_the_rest(machine, module, *level)?;
    }
    if optimization.splits_cold_code() {
        cold_code::split(machine, module)?;
    }
    if *level != Level::O0 {
        scalars::keep_in_registers(machine, module)?;
    }
    if tidies_runtime {
        barriers::remove_idle(module);
    }
    // Loads that name global memory may go through the scalar cache. Only offlink's runtime allows for that at its
    // locks and barriers.
    if tidies_runtime && optimization.is_amdgcn {
        machine.run_passes(module, USE_GLOBAL_MEMORY)?;
    }
    if !is_ready {
        make_ready(machine, module, misses_shared_memory)?;
    } else if misses_shared_memory {
        shared_memory::keep_alignments(module);
    }
    machine.run_passes(module, SWEEP)?;
    hidden_inputs::unmark_readers(module);
    Ok(())
}

/// The least that any module needs for its code to be generated and linked.
fn make_ready(machine: &TargetMachine, module: &mut Module, misses_shared_memory: bool) -> Result<()> {
    // Inlining the runtime's parallel entry drops its calls with other numbers of arguments, which back ends refuse.
    machine.run_passes(module, "always-inline,globaldce")?;
    if module.globals().into_iter().any(|global| global.is_declaration() && global.name_starts_with(LIBC_PRINT)) {
        // A constant turns off the runtime's assertions. Functions compiled at -O0 are left alone.
        machine.run_passes(module, "function(instsimplify,simplifycfg),globaldce")?;
    }
    if misses_shared_memory {
        shared_memory::lay_out(machine, module)?;
    }
    machine.run_passes(module, "lto<O0>")
}

/// Passes and back ends go by these attributes, whatever the pipeline.
fn favour_size(module: &Module, level: Level) {
    if matches!(level, Level::Os | Level::Oz) {
        for function in module.defined_functions().filter(|function| !function.has(Attribute::OptNone)) {
            function.set(Attribute::OptSize, true);
            function.set(Attribute::MinSize, level == Level::Oz || function.has(Attribute::MinSize));
        }
    }
}
