//! Chooses the targets of function pointers that are compiled apart.

use super::hindrances::{Hindered, Hindrances};
use crate::device::plan::facts::Facts;
use crate::device::plan::pins::Pins;
use crate::device::plan::reach::Reach;
use crate::device::plan::rules::Rules;
use crate::device::program::{Node, Program};

/// With fewer instructions than this to compile apart, a link gains too little to risk any change in its kernels.
pub const WORTHWHILE: u64 = 10_000;
/// As many kernels as this make it worthwhile to keep function pointers from tying them together.
const WORTHWHILE_KERNELS: usize = 16;

#[derive(Default)]
pub struct PointerChoice {
    /// The targets that are compiled apart, in ascending order.
    pub apart: Vec<Node>,
    /// Whether `apart` has all the targets. If not, the others share a part with all code that makes or calls pointers.
    pub is_all: bool,
    /// The targets that cannot be compiled apart.
    pub hindered: Vec<Hindered>,
}

/// Unless all targets are compiled apart, this adds the users of pointers to `hindrances`, since they must share a
/// part.
pub fn choose(
    program: &Program,
    facts: &Facts,
    pins: &Pins,
    rules: &Rules,
    hindrances: &mut Hindrances,
) -> PointerChoice {
    let (targets, mut choice) = (&pins.pointers.targets, PointerChoice::default());
    let are_heavy = |targets: &[Node]| {
        let reached = Reach::new(program).from(targets.iter().copied());
        rules.is_finest() || reached.into_iter().map(|node| facts.weight(node)).sum::<u64>() >= WORTHWHILE
    };
    let unhindered = |hindrances: &Hindrances| {
        Vec::from_iter(
            targets.iter().copied().filter(|&it| program.symbol(it).is_emitted() && hindrances.of(it).is_none()),
        )
    };
    if !targets.is_empty() && (are_heavy(targets) || tied_kernels(program, facts, pins) >= WORTHWHILE_KERNELS) {
        if unhindered(hindrances) == *targets {
            return PointerChoice { apart: targets.clone(), is_all: true, ..choice };
        }
        choice.hindered = targets.iter().filter_map(|&target| hindrances.of(target)).collect();
    }
    hindrances.add_pointer_users(pins);
    choice.apart = Some(unhindered(hindrances)).filter(|free| are_heavy(free)).unwrap_or_default();
    if choice.apart.is_empty() {
        hindrances.add_pointer_targets(pins);
    }
    choice
}

fn tied_kernels(program: &Program, facts: &Facts, pins: &Pins) -> usize {
    let mut tied = Hindrances::none(program);
    tied.add_pointer_users(pins);
    facts.roots.iter().filter(|&&root| facts.is_kernel(root) && tied.of(root).is_some()).count()
}
