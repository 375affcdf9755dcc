//! A function that is compiled apart must keep within the registers of every kernel that reaches it.

use crate::device::plan::facts::{Facts, Separation};
use crate::device::plan::reach::Reach;
use crate::device::plan::rules::Rules;
use crate::device::program::{Bounds, Node, Program, UseKind};
use rustc_hash::FxHashMap;

/// The registers that every NVIDIA GPU has for one block, and the most for one thread.
const BLOCK_REGISTERS: u32 = 64 << 10;
const THREAD_REGISTERS: u32 = 255;

/// The bounds that each function compiled apart inherits from its kernels. For NVIDIA they have only `registers`. An
/// AMD function without bounds suits any kernel.
pub fn inherit(program: &Program, facts: &Facts, pointer_targets: &[Node], rules: &Rules) -> FxHashMap<Node, Bounds> {
    let kernels = || facts.roots.iter().copied().filter(|&root| facts.is_kernel(root));
    let mut pending: Vec<_> = if !rules.is_amdgcn {
        let limits: Vec<_> = kernels().map(|kernel| (kernel, register_limit(program.symbol(kernel).bounds))).collect();
        let mut reach = Reach::new(program);
        let mut is_indirect =
            |kernel| reach.by_calls([kernel]).into_iter().any(|node| program.symbol(node).calls_indirectly);
        let limited = limits
            .iter()
            .filter(|(kernel, limit)| !pointer_targets.is_empty() && limit.registers.is_some() && is_indirect(*kernel));
        let behind_pointers = limited.map(|&(_, limit)| limit).reduce(join).unwrap_or_default();
        limits.into_iter().chain(pointer_targets.iter().map(|&target| (target, behind_pointers))).collect()
    } else if rules.infers_bounds {
        // Roots and pointer targets get no bounds, as in the stock link, where LLVM cannot know their callers.
        let open =
            facts.roots.iter().copied().filter(|&root| !facts.is_kernel(root)).chain(pointer_targets.iter().copied());
        kernels()
            .map(|kernel| (kernel, program.symbol(kernel).bounds))
            .chain(open.map(|node| (node, Bounds::default())))
            .collect()
    } else {
        Vec::new()
    };
    let mut inherited = FxHashMap::<Node, Bounds>::default();
    while let Some((node, bounds)) = pending.pop() {
        let old = inherited.get(&node).copied();
        let new = old.map_or(bounds, |old| join(old, bounds));
        if old != Some(new) {
            inherited.insert(node, new);
            pending.extend(
                program.edges(node).iter().filter(|edge| edge.kind != UseKind::Address).map(|edge| (edge.to, new)),
            );
        }
    }
    inherited.retain(|&node, _| facts.of[node].separation != Separation::None);
    inherited
}

fn join(one: Bounds, other: Bounds) -> Bounds {
    Bounds {
        threads: one.threads.zip(other.threads).map(|(one, other)| (one.0.min(other.0), one.1.max(other.1))),
        occupancy: one.occupancy.zip(other.occupancy).map(|(one, other)| one.min(other)),
        registers: one.registers.into_iter().chain(other.registers).min(),
    }
}

/// A multiprocessor has four schedulers, each with a quarter of the registers, which it hands out by eights.
fn register_limit(Bounds { threads, occupancy, registers }: Bounds) -> Bounds {
    let warps = threads.map(|(_, most)| most.div_ceil(32).saturating_mul(occupancy.unwrap_or(1)).max(1));
    let by_threads = warps.map(|warps| BLOCK_REGISTERS / 4 / 32 / warps.div_ceil(4) / 8 * 8);
    Bounds {
        registers: by_threads.into_iter().chain(registers).min().filter(|&limit| limit < THREAD_REGISTERS),
        ..Bounds::default()
    }
}

#[test]
fn a_blocks_threads_share_its_registers() {
    let limit = |threads, occupancy| {
        register_limit(Bounds { threads: Some((1, threads)), occupancy, registers: None }).registers
    };
    assert_eq!([limit(1024, None), limit(512, None), limit(640, None)], [Some(64), Some(128), Some(96)]);
    assert_eq!([limit(256, None), limit(256, Some(4)), limit(96, Some(7))], [None, Some(64), Some(80)]);
}
