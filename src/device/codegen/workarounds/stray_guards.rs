//! Makes up for a fault in OpenMPOpt. When it turns a kernel SPMD, it puts *guards* around the stores that the kernel
//! makes outside parallel regions: thread 0 does them, and all others wait. It is meant to spare a function that also
//! runs elsewhere, as in a kernel that stays generic. But it can settle on a function before it has met all callers.
//!
//! So the passes run as usual, and the kernels' modes afterwards show whether that can have happened. Only then is
//! OpenMPOpt run again by itself, so that its guards can be seen. If a guard is in such a function, the passes are
//! repeated with the kernel held generic.

use crate::device::abi::{ALIGNED_BARRIER, Name, PARALLEL_PREFIX, RUNTIME_PREFIX};
use crate::device::codegen::openmp::{self, Use};
use crate::device::draft::call_graph::{Globals, reach_by};
use crate::ffi::llvm::{Attribute, Global, Linkage, Module, TargetMachine};
use anyhow::Result;
use std::ffi::CStr;

/// OpenMPOpt knows these entries of the runtime, and does not look into them.
const KNOWN_PREFIXES: [&str; 4] = [RUNTIME_PREFIX, "omp_get_", "omp_in_", "omp_is_"];
/// The weak function that `run_holding` has kernels call.
const OBSTACLE: &CStr = c"offlink.obstacle";

/// A function that would get guards if a generic kernel were turned SPMD, and that also runs outside that kernel.
struct Risk {
    kernel: Name,
    function: Name,
    /// The other generic kernels that reach the function, or None if other code does too. The guards are right if those
    /// kernels are all turned SPMD as well.
    only_others: Option<Vec<Name>>,
}

pub fn run_passes(machine: &TargetMachine, module: &mut Module, passes: &str) -> Result<()> {
    let mut held: Vec<Name> = Vec::new();
    loop {
        let mut risks = risks(module);
        risks.retain(|risk| !held.contains(&risk.kernel));
        let original = (!risks.is_empty()).then(|| module.duplicate());
        run_holding(machine, module, passes, &held)?;
        risks.retain(|risk| risk.has_come_true(module));
        let Some(original) = original.filter(|_| !risks.is_empty()) else { return Ok(()) };

        *module = original.duplicate();
        run_holding(machine, module, "openmp-opt-postlink", &held)?;
        // The passes continue from this module, unless a kernel at risk is still generic: they might turn it unchecked.
        let is_safe = |risk: &Risk| !openmp::is_generic(module, &risk.kernel);
        let is_unclear = !risks.iter().all(is_safe);
        let mut astray = self::risks(&original);
        // Each repeat must hold at least one more kernel, or the loop would not end.
        astray.retain(|risk| !held.contains(&risk.kernel) && risk.is_astray(module));
        if is_unclear || !astray.is_empty() {
            held.extend(if astray.is_empty() { risks } else { astray }.into_iter().map(|risk| risk.kernel));
            *module = original;
        }
    }
}

/// Runs the passes while the `held` kernels call a weak function, which keeps OpenMPOpt from turning them SPMD.
fn run_holding(machine: &TargetMachine, module: &mut Module, passes: &str, held: &[Name]) -> Result<()> {
    if !held.is_empty() {
        module.add_relay(OBSTACLE, &Vec::from_iter(held.iter().filter_map(|kernel| module.named(kernel))), &[]);
        let obstacle = module.named(OBSTACLE.to_bytes()).expect("just added");
        obstacle.set_linkage(Linkage::Weak);
        obstacle.set(Attribute::NoInline, true);
        obstacle.set_text_attribute("llvm.assume", b"omp_no_parallelism");
    }
    machine.run_passes(module, passes)?;
    module.remove_relay(OBSTACLE);
    Ok(())
}

impl Risk {
    fn has_come_true(&self, module: &Module) -> bool {
        let is_turned = |kernel: &Name| !openmp::is_generic(module, kernel);
        is_turned(&self.kernel) && !self.only_others.as_ref().is_some_and(|others| others.iter().all(is_turned))
    }

    /// Whether the function did get a wrong guard. Ask before anything is inlined.
    fn is_astray(&self, module: &Module) -> bool {
        let has_guard = |function: Global| function.callees().any(|callee| callee.name_starts_with(ALIGNED_BARRIER));
        self.has_come_true(module) && module.named(&self.function).is_some_and(has_guard)
    }
}

fn risks(module: &Module) -> Vec<Risk> {
    let is_generic = |kernel: &Global| openmp::is_generic(module, &kernel.name());
    let generic: Vec<_> = module.kernels().filter(is_generic).map(|kernel| (kernel, reach([kernel]))).collect();
    // A kernel without regions is turned by letting just one thread run it.
    let has_region = |function: &Global| function.callees().any(|it| it.name_starts_with(PARALLEL_PREFIX));
    let mut guarding = generic.iter().filter(|(_, reached)| reached.iter().any(has_region)).peekable();
    if guarding.peek().is_none() {
        return Vec::new();
    }
    let starts_elsewhere = |function: &Global| {
        let is_called_only = || function.value().users().all(|user| Use::of(user, *function) == Use::Call);
        if function.is_gpu_kernel() {
            !is_generic(function)
        } else {
            !function.linkage().is_local() || !is_called_only()
        }
    };
    let elsewhere = reach(module.defined_functions().filter(starts_elsewhere));
    let mut risks = Vec::new();
    for (kernel, reached) in guarding {
        for function in module.defined_functions().filter(|each| reached.contains(each) && each.may_write()) {
            let others = generic.iter().filter(|(other, reached)| other != kernel && reached.contains(&function));
            let only_others = (!elsewhere.contains(&function)).then(|| others.map(|(other, _)| other.name()).collect());
            if only_others.as_ref().is_none_or(|others: &Vec<_>| !others.is_empty()) {
                risks.push(Risk { kernel: kernel.name(), function: function.name(), only_others });
            }
        }
    }
    risks
}

/// These functions, and all that OpenMPOpt follows their calls to.
fn reach<'m>(functions: impl IntoIterator<Item = Global<'m>>) -> Globals<'m> {
    let is_followed = |function: &Global| !KNOWN_PREFIXES.iter().any(|prefix| function.name_starts_with(prefix));
    reach_by(functions.into_iter().filter(is_followed), |function| function.callees().filter(is_followed))
}
