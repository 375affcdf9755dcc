//! Chooses the variables that other parts only declare, even if they never change.

use super::hindrances::Hindrances;
use crate::device::plan::facts::{Facts, Separation};
use crate::device::plan::pins::Pins;
use crate::device::program::{LARGE_VARIABLE, Node, Program, UnitId};
use crate::ffi::llvm::GlobalKind;
use rustc_hash::FxHashSet;

/// Other parts do not look into a constant table of more functions than this.
const LARGEST_BORROWED_TABLE: usize = 64;

/// Whether it is a variable whose initializer would cost other parts too much to import: a large one, or a table of
/// functions that are compiled apart.
pub fn is_costly(program: &Program, facts: &Facts, node: Node, are_pointers_free: bool) -> bool {
    let symbol = program.symbol(node);
    let is_plain = symbol.kind == GlobalKind::Variable
        && symbol.is_emitted()
        && program.is_bitcode(node)
        && !facts.is_shared_memory(node);
    let is_table = || {
        let functions = program.edges(node).iter().filter(|edge| program.symbol(edge.to).is_code).count();
        functions > if facts.never_changes(node) { LARGEST_BORROWED_TABLE } else { 0 }
    };
    is_plain && (symbol.size >= LARGE_VARIABLE || are_pointers_free && is_table())
}

/// The costly variables that reach nothing pinned and are not the runtime's.
pub fn choose(program: &Program, facts: &Facts, pins: &Pins) -> Vec<Node> {
    let mut chosen = pins.live.clone();
    chosen.retain(|&node| is_costly(program, facts, node, facts.are_pointers_free));
    if !chosen.is_empty() {
        let mut hindrances = Hindrances::of_pins(program, pins);
        if !facts.are_pointers_free {
            hindrances.add_pointer_users(pins);
        }
        chosen.retain(|&node| hindrances.of(node).is_none() && !facts.is_runtime(node));
    }
    chosen.sort_unstable();
    chosen
}

/// The inputs whose large variables were taken out by the summary, and are all either unused or compiled apart.
pub fn slim_units(program: &Program, facts: &Facts, pins: &Pins) -> FxHashSet<UnitId> {
    let mut slim: FxHashSet<_> =
        program.units.indices().filter(|&unit| program.units[unit].summary.slim.is_some()).collect();
    for &node in &pins.live {
        if program.initial_value(node).is_some() && facts.of[node].separation == Separation::None {
            slim.remove(&program.unit_of(node));
        }
    }
    slim
}
