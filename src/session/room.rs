//! Works out how many threads, and how much memory, a link may use under the limits of a login node or a container.

use crate::ffi::limits::{Limit, Supply};
use anyhow::anyhow;

const MIB: u64 = 1 << 20;
/// LLVM recurses deeply on large functions. Only the pages that get used cost memory, but all cost address space.
const LARGEST_STACK: u64 = 256 * MIB;
/// The stack size of LLVM's own tools.
const SMALLEST_STACK: u64 = 8 * MIB;
/// Spare threads send parts to a cluster, one thread for each core there.
const MOST_SPARE_THREADS: u64 = 2048;

/// The limits in force, with what was free of each when they were measured.
pub(super) struct Room(Vec<Limit>);

/// How many threads fit under a limit, each with the tool that it runs.
fn threads_under(limit: &Limit) -> u64 {
    let free = limit.free;
    match limit.supply {
        // 384 MiB for libLLVM, and as much again for each thread's stack and part.
        Supply::AddressSpace => free.saturating_sub(384 * MIB) / (384 * MIB),
        Supply::Memory => free.saturating_sub(256 * MIB) / (256 * MIB),
        // The team cache may take a quarter. A tool needs seven descriptors while it starts, and two while it runs.
        Supply::Files => (free - free / 4).saturating_sub(12) / 3,
        // A tool may start another. Half is left to the team cache and to the rest of the build.
        Supply::Tasks => free / 2 / 3,
    }
}

impl Room {
    pub fn measure() -> Room {
        Room(Limit::all_in_force())
    }

    /// As many of `wanted` as fit, and at least one.
    pub fn threads(&self, wanted: usize) -> usize {
        self.0.iter().map(threads_under).fold(wanted as u64, u64::min).max(1) as usize
    }

    /// The bytes that the parts being compiled may take together. `now` is a fresh measurement, and `available` is what
    /// the machine has free. An eighth is held back for wrong estimates and for other processes.
    pub fn memory_for_parts(&self, threads: usize, now: &Room, available: Option<u64>) -> u64 {
        let in_use = now.0.iter().filter(|limit| limit.supply == Supply::Memory).map(|limit| limit.free);
        // This uses the first measurement, since the allocator reserves address space long before it needs it.
        let set_aside = 384 * MIB + self.stack_bytes(threads) as u64 * threads as u64;
        let mapped = self.address_space().map(|limit| limit.free.saturating_sub(set_aside));
        in_use.chain(mapped).chain(available).min().map_or(u64::MAX, |free| free - free / 8)
    }

    /// How many further threads fit, if each needs little memory and at most one open file.
    pub fn spare_threads(&self) -> usize {
        let allowed = |limit: &Limit| match limit.supply {
            Supply::Files => limit.free / 2,
            Supply::Tasks => limit.free / 4,
            Supply::AddressSpace => limit.free / (64 * MIB),
            Supply::Memory => limit.free / (8 * MIB),
        };
        self.0.iter().map(allowed).fold(MOST_SPARE_THREADS, u64::min) as usize
    }

    /// Whether the limit on processes is so tight that one more thread of ours could keep a tool from starting.
    pub fn has_no_spare_task(&self) -> bool {
        self.0.iter().any(|limit| limit.supply == Supply::Tasks && threads_under(limit) == 0)
    }

    pub fn stack_bytes(&self, threads: usize) -> usize {
        let share = self.address_space().map_or(u64::MAX, |limit| limit.free / 6 / threads as u64);
        (share.clamp(SMALLEST_STACK, LARGEST_STACK) / MIB * MIB) as usize
    }

    /// The tightest limit on the address space. Unlike a cgroup's limit, it makes allocations fail.
    pub fn address_space(&self) -> Option<&Limit> {
        self.0.iter().filter(|limit| limit.supply == Supply::AddressSpace).min_by_key(|limit| limit.free)
    }

    /// Adds a limit to an error as its likely cause: one on a resource that the error says ran out, or else one that
    /// leaves too little for a single thread.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let message = format!("{error:#}");
        let wanting = Supply::wanting_in(&message);
        let is_suspect = |limit: &&Limit| wanting.contains(&limit.supply) || threads_under(limit) == 0;
        let suspects = self.0.iter().filter(is_suspect);
        match suspects.min_by_key(|limit| (!wanting.contains(&limit.supply), threads_under(limit))) {
            Some(limit) => anyhow!("{message}{}", advice(limit)),
            None => error,
        }
    }
}

/// A further line for the message of a failure.
pub(super) fn advice(limit: &Limit) -> String {
    format!("\n  The cause may be {limit}: raise it, or link on a machine that allows more.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room(limits: &[(Supply, u64)]) -> Room {
        Room(limits.iter().map(|&(supply, size)| Limit { supply, size, free: size, name: "test" }).collect())
    }

    #[test]
    fn the_usual_limits_cost_no_thread_and_no_stack() {
        let room = room(&[(Supply::Files, 1024), (Supply::Tasks, 4096), (Supply::Memory, 64 << 30)]);
        assert_eq!((room.threads(192), room.stack_bytes(192)), (192, 256 << 20));
    }

    #[test]
    fn the_tightest_limit_decides_and_leaves_one_thread() {
        assert_eq!(room(&[(Supply::Files, 64), (Supply::Memory, 2 << 30)]).threads(32), 7);
        assert_eq!(room(&[(Supply::Files, 64), (Supply::Tasks, 0)]).threads(32), 1);
        let room = room(&[(Supply::AddressSpace, 8 << 30)]);
        assert_eq!((room.threads(32), room.stack_bytes(20)), (20, 68 << 20));
    }

    #[test]
    fn parts_get_most_of_the_least_memory_that_is_free() {
        let (none, group) = (room(&[]), room(&[(Supply::Memory, 8 << 30), (Supply::Files, 1024)]));
        assert_eq!(none.memory_for_parts(4, &none, None), u64::MAX);
        assert_eq!(none.memory_for_parts(4, &none, Some(16 << 30)), 14 << 30);
        assert_eq!(group.memory_for_parts(4, &group, Some(16 << 30)), 7 << 30);
        assert_eq!(group.memory_for_parts(4, &room(&[(Supply::Memory, 800 * MIB)]), None), 700 * MIB);
        let mapped = room(&[(Supply::AddressSpace, (8 << 30) + (384 + 4 * 256) * MIB)]);
        assert_eq!(mapped.memory_for_parts(4, &none, Some(16 << 30)), 7 << 30);
    }

    #[test]
    fn a_limit_is_blamed_only_with_reason() {
        let room = room(&[(Supply::Files, 1024), (Supply::Tasks, 4096)]);
        let explained = |message: &str| room.explain(anyhow!("{message}")).to_string();
        assert_eq!(explained("undefined symbol"), "undefined symbol");
        assert!(explained("cannot run ld: Too many open files").contains("the limit of 1024 open files"));
    }
}
