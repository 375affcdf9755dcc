//! Calls that cross parts. A callee is compiled first, and its callers are then told what LLVM found out about it.

mod needs;
mod object;
mod probes;
mod shared_memory;
mod stand_ins;

use super::interface::{Interface, Needs};
use super::request::{BackEnd, Machine, Neighbours};
use super::workarounds::hidden_inputs;
use crate::device::abi::{ENTRY_MARK, Name};
use crate::ffi::llvm::{Attribute, Call, Linkage, Module};
use crate::report::diagnostics::OWN_FAULT;
use anyhow::{Context, Result};
use needs::{Survey, callee_of, marked};

/// What a part tells the rest of the link, and what `after_generating` must take out of its object.
#[derive(Default)]
pub struct Findings {
    pub entries: Vec<Interface>,
    pub kernel_needs: Vec<(Name, Needs)>,
    entry_names: Vec<Name>,
    probes: Vec<probes::Probes>,
    stand_ins: Vec<Name>,
}

/// Gives the functions of other parts the attributes that LLVM inferred for them there.
pub fn before_optimizing(module: &Module, neighbours: &Neighbours) {
    for function in module.globals() {
        callee_of(function, neighbours).into_iter().for_each(|callee| function.set_promises(&callee.promises));
    }
}

/// Finds the interfaces of the part's entries. On AMD, also adds the probes and stand-ins.
pub fn before_generating(module: &Module, neighbours: &Neighbours, machine: &Machine) -> Findings {
    let (entries, is_amdgcn) = (marked(module, ENTRY_MARK), machine.back_end == BackEnd::Amdgcn);
    let has_neighbours = !neighbours.callees.is_empty() || neighbours.pointer_targets != Needs::default();
    if entries.is_empty() && !(is_amdgcn && (has_neighbours || shared_memory::fixed(module).next().is_some())) {
        return Findings::default();
    }
    for function in module.defined_functions().filter(|_| is_amdgcn) {
        // The back end sees through an alias, so the survey must too.
        function.calls().for_each(Call::bypass_aliases);
        // A private function has no symbol, and symbols show where the code ends.
        if function.linkage() == Linkage::Private {
            function.set_linkage(Linkage::Internal);
        }
    }
    let survey = Survey::new(module, neighbours);
    let mut findings = Findings::default();
    // A caller's `amdgpu-no-*` attributes may have been inferred from another copy of the callee, and be wrong now.
    for callee in module.globals().into_iter().filter(|&it| is_amdgcn && callee_of(it, neighbours).is_some()) {
        hidden_inputs::unmark_callers(callee, |mark| callee.text_attribute(mark).is_none());
    }
    for &entry in &entries {
        let needs = survey.needs_of(entry);
        // Parts never call each other in a circle, so only unknown code could call back into the caller's part.
        entry.set(Attribute::NoCallback, !needs.calls_unknown);
        findings.entries.push(Interface { promises: entry.promises(), needs });
    }
    if is_amdgcn {
        let kernels: Vec<_> = module.kernels().map(|kernel| (kernel, survey.needs_of(kernel))).collect();
        findings.kernel_needs = kernels.iter().map(|(kernel, needs)| (kernel.name(), *needs)).collect();
        shared_memory::reserve(module, &kernels);
        findings.entry_names = entries.iter().map(|entry| entry.name()).collect();
        findings.stand_ins = stand_ins::define(module, neighbours, &survey, &machine.processor);
        findings.probes = entries.iter().map(|&entry| probes::add(entry, &machine.processor)).collect();
    }
    findings
}

/// Reads the probes, and takes them and the stand-ins out of the object.
pub fn after_generating(object: &mut [u8], findings: &mut Findings, machine: &Machine) -> Result<()> {
    if !findings.probes.is_empty() {
        let measured = probes::take(object, &findings.probes, &machine.processor)?;
        findings.entries.iter_mut().zip(measured).for_each(|(entry, measured)| entry.needs = entry.needs.or(measured));
    }
    if !findings.probes.is_empty() || !findings.stand_ins.is_empty() {
        let tidied = object::tidy(object, &findings.stand_ins, &findings.entry_names, &findings.probes);
        tidied.with_context(|| format!("LLVM's object is not laid out as expected. {OWN_FAULT}"))?;
    }
    Ok(())
}
