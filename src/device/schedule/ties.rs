//! `--explain`: why kernels share a part, and why heavy functions are not compiled apart.

use crate::device::plan::{Hindered, Tie};
use crate::device::program::{Node, Program};
use crate::device::target_link::TargetLink;
use crate::report::diagnostics::{self, demangle, some_of};
use std::cmp::Reverse;

pub fn explain(TargetLink { id, program, plan, .. }: &TargetLink) {
    let obstacles = program.units.iter().filter_map(|unit| {
        unit.summary.obstacle.as_ref().map(|obstacle| format!("{} has {obstacle}", unit.input.origin))
    });
    let obstacles = some_of(obstacles);
    if !obstacles.is_empty() {
        diagnostics::print(format_args!("offlink: {id} is one part, since {obstacles}"));
    }
    for tie in &plan.ties {
        diagnostics::print(format_args!(
            "offlink: {} kernels for {id} share a part, since {}",
            tie.kernels,
            reasons(program, tie)
        ));
    }
    let mut hindered: Vec<_> = plan.apart.hindered.iter().collect();
    hindered.sort_by_key(|each| (each.hindrance, Reverse(program.symbol(each.function).weight)));
    let name = |node: Node| format!("{} of {}", demangle(&program.symbol(node).name), program.origin(node));
    for alike in hindered.chunk_by(|one, other| one.hindrance == other.hindrance) {
        let &Hindered { function, hindrance, culprit } = alike[0];
        let others = all_but_first(alike);
        let subject = if culprit == function { "it".into() } else { format!("it reaches {}, which", name(culprit)) };
        diagnostics::print(format_args!(
            "offlink: for {id}, {}{others} is compiled with its callers, since {subject} {}",
            name(function),
            hindrance.in_words()
        ));
    }
}

/// One symbol for each kind of pin.
fn reasons(program: &Program, tie: &Tie) -> String {
    let reasons = tie.pins.chunk_by(|one, other| one.0 == other.0).map(|alike| {
        let (pin, node) = alike[0];
        let others = all_but_first(alike);
        format!("{} of {}{others} {}", demangle(&program.symbol(node).name), program.origin(node), pin.in_words())
    });
    reasons.collect::<Vec<_>>().join("; ")
}

fn all_but_first<T>(alike: &[T]) -> String {
    if alike.len() > 1 { format!(" (and {} more)", alike.len() - 1) } else { String::new() }
}
