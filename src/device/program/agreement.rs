//! What all the code of an image must agree on: some module flags, and on AMD GPUs the number of lanes in a wave.

use super::graph::{Node, Program};
use super::summary::UseKind;
use super::unit::Unit;
use crate::device::abi::{CODE_OBJECT_VERSION, WAVE_FEATURE};
use crate::report::diagnostics::demangle;
use crate::select::{TargetId, Vendor};
use anyhow::{Result, bail, ensure};
use serde::Serialize;
use std::collections::BTreeMap;

/// Every part is given these, since it may draw on no input that has them. The runtime's bitcode, for one, has none.
#[derive(Clone, Default, Serialize)]
pub struct Agreed {
    pub flags: BTreeMap<String, u32>,
    /// The feature for functions that name no wave size, unless the GPU's usual one will do.
    pub wave_feature: Option<String>,
}

impl Agreed {
    pub fn of(program: &Program, target: &TargetId) -> Result<Agreed> {
        let wave_size = unusual_wave_size(&program.units, &target.processor);
        if target.vendor() == Some(Vendor::Amd) {
            check_wave_sizes(program, wave_size.unwrap_or(usual_wave_size(&target.processor)))?;
        }
        Ok(Agreed {
            flags: image_flags(&program.units)?,
            wave_feature: wave_size.map(|size| format!("{WAVE_FEATURE}{size}")),
        })
    }
}

pub fn code_object_version<'a>(units: impl IntoIterator<Item = &'a Unit>) -> Result<Option<u32>> {
    Ok(image_flags(units)?.get(CODE_OBJECT_VERSION).copied())
}

fn image_flags<'a>(units: impl IntoIterator<Item = &'a Unit>) -> Result<BTreeMap<String, u32>> {
    let mut flags = BTreeMap::new();
    for unit in units {
        for (name, value) in &unit.summary.image_flags {
            let (known, first) = *flags.entry(name).or_insert((*value, &unit.input.origin));
            ensure!(
                known == *value,
                "{name} is {known} in {first} and {value} in {}: compile all device code with the same options",
                unit.input.origin
            );
        }
    }
    Ok(flags.into_iter().map(|(name, (value, _))| (name.clone(), value)).collect())
}

/// The wave size of code that names none. From gfx10 on, a GPU can run either.
fn usual_wave_size(processor: &str) -> u32 {
    if processor.starts_with("gfx1") { 32 } else { 64 }
}

/// The wave size that all of these inputs' code has, if that is not the GPU's usual one.
pub fn unusual_wave_size<'a>(units: impl IntoIterator<Item = &'a Unit>, processor: &str) -> Option<u32> {
    let defined = units.into_iter().flat_map(|unit| &unit.summary.symbols).filter(|symbol| symbol.is_defined);
    let mut sizes = defined.filter_map(|symbol| symbol.wave_size);
    let first = sizes.next().filter(|&size| size != usual_wave_size(processor))?;
    sizes.all(|size| size == first).then_some(first)
}

/// Kernels may differ in their wave size, but code for one size masks the wrong lanes when it is called with the other.
fn check_wave_sizes(program: &Program, unnamed: u32) -> Result<()> {
    let size = |node: Node| program.symbol(node).wave_size.unwrap_or(unnamed);
    let is_kernel =
        |node: Node| program.symbol(node).is_kernel && program.is_bitcode(node) && program.resolved(node) == node;
    let mut pending: Vec<_> = program.nodes().filter(|&node| is_kernel(node)).map(|kernel| (kernel, kernel)).collect();
    let mut reached = [program.per_node(false), program.per_node(false)];
    while let Some((kernel, caller)) = pending.pop() {
        for edge in program.edges(caller).iter().filter(|edge| edge.kind != UseKind::Address) {
            let callee = program.symbol(edge.to);
            let is_reached = &mut reached[usize::from(size(kernel) == unnamed)][edge.to];
            if !callee.is_code || !program.is_bitcode(edge.to) || std::mem::replace(is_reached, true) {
                continue;
            }
            // An alias has no code of its own.
            if callee.weight > 0 && size(edge.to) != size(kernel) {
                let describe = |node| {
                    let name = demangle(&program.symbol(node).name);
                    format!("{name} of {}, with waves of {} lanes", program.origin(node), size(node))
                };
                let way_out = match program.units[program.unit_of(edge.to)].is_runtime() {
                    true => "compile all device code for one wave size, and use --device-runtime=bundled",
                    false => "compile all device code with -mwavefrontsize64, or none",
                };
                bail!("{}, calls {}: {way_out}", describe(kernel), describe(edge.to));
            }
            pending.push((kernel, edge.to));
        }
    }
    Ok(())
}
