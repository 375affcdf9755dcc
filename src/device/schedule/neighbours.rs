//! Passes on what compiling one part has found out to the parts that call it.

use crate::device::codegen::{Interface, Needs, Neighbours};
use crate::device::plan::{Part, PartId, Plan};
use crate::device::program::Node;
use std::collections::BTreeSet;

fn pointer_targets<'a>(plan: &'a Plan, part: &Part) -> &'a [Node] {
    if part.calls.covers_pointer_targets { &plan.apart.pointer_targets } else { &[] }
}

/// The parts that must be finished before this one.
pub fn parts_before(plan: &Plan, part: &Part) -> BTreeSet<PartId> {
    part.calls.callees.iter().chain(pointer_targets(plan, part)).map(|callee| plan.homes[callee].0).collect()
}

/// What `part` is told of other parts. `entries_of` is called for those in `parts_before`, and gives nothing in a dry
/// run.
pub fn of<'a>(plan: &Plan, part: &Part, entries_of: impl Fn(PartId) -> &'a [Interface]) -> Neighbours {
    let interface = |callee: &Node| entries_of(plan.homes[callee].0).get(plan.homes[callee].1);
    let behind_pointers = pointer_targets(plan, part).iter().filter_map(interface);
    Neighbours {
        callees: part.calls.callees.iter().filter_map(interface).cloned().collect(),
        pointer_targets: behind_pointers.map(|target| target.needs.through_pointer()).fold(Needs::default(), Needs::or),
        register_limit: part.calls.entries.iter().filter_map(|entry| plan.apart.bounds.get(entry)?.registers).min(),
    }
}
