//! Finds the blocks in which a lock is held. It counts the calls that take and release locks, whichever locks they are.

use crate::ffi::llvm::{Block, Call, Region, ValueKind};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// Waits until it has the lock.
    Set,
    EnterCritical,
    /// Takes the lock only if it is free.
    Test,
    Release,
}

impl Step {
    pub fn of(call: Call) -> Option<Step> {
        Self::named(&call.callee().as_global()?.name())
    }

    pub fn named(function: &[u8]) -> Option<Step> {
        Some(match function {
            b"omp_set_lock" | b"omp_set_nest_lock" => Step::Set,
            b"__kmpc_critical" | b"__kmpc_critical_with_hint" => Step::EnterCritical,
            b"omp_test_lock" | b"omp_test_nest_lock" => Step::Test,
            b"omp_unset_lock" | b"omp_unset_nest_lock" | b"__kmpc_end_critical" => Step::Release,
            _ => return None,
        })
    }

    pub fn starting(block: Block) -> Option<Step> {
        if let ValueKind::Call(call) = block.instructions().next()?.kind() { Step::of(call) } else { None }
    }
}

pub enum Held<'m> {
    Within(Region<'m>),
    /// The function can return while it holds the lock.
    BeyondReturn,
    /// The paths that hold it mix with others.
    Unclear,
}

/// Where the lock that `start` takes is held. Each call about locks must have a block to itself.
pub fn from(start: Block<'_>) -> Held<'_> {
    // A test by the holder of a nest lock succeeds, and by the holder of a plain one fails.
    match walk(start, true) {
        region @ Held::Within(_) => region,
        _ => walk(start, false),
    }
}

fn walk(start: Block<'_>, tests_succeed: bool) -> Held<'_> {
    let (mut blocks, mut exits, mut is_unclear) = (Vec::new(), Vec::new(), false);
    // A test that fails comes back to the start.
    let mut depths = FxHashMap::from_iter([(start, u32::from(Step::starting(start) == Some(Step::Test)))]);
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        blocks.push(block);
        let depth = match Step::starting(block) {
            _ if block == start => 1,
            Some(Step::Set | Step::EnterCritical) => depths[&block] + 1,
            Some(Step::Test) => depths[&block] + u32::from(tests_succeed),
            Some(Step::Release) => depths[&block] - 1,
            None => depths[&block],
        };
        if depth == 0 {
            exits.push(block);
            continue;
        }
        if block.successors().next().is_none() {
            return Held::BeyondReturn;
        }
        for next in block.successors().filter(|&next| !next.is_dead_end()) {
            is_unclear |= depth
                != *depths.entry(next).or_insert_with(|| {
                    pending.push(next);
                    depth
                });
        }
    }
    let is_entered =
        |block: &&Block| block.predecessors().any(|each| !depths.contains_key(&each) || exits.contains(&each));
    match blocks.iter().filter(is_entered).collect::<Vec<_>>()[..] {
        [&entry] if !is_unclear && !exits.is_empty() && !entry.has_phi() => {
            Held::Within(Region { entry, blocks, exits })
        }
        _ => Held::Unclear,
    }
}
