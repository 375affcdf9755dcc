//! What both vendors' GPUs have in common: launches, counts, and the order in which blocks run.

mod lane_set;
mod livelock;

use std::hash::Hash;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use serde::Serialize;

use crate::memory::GlobalMemory;
pub use lane_set::LaneSet;
use livelock::LivelockDetector;

pub const MAX_THREADS_PER_BLOCK: usize = 1024;
/// Two are enough for blocks to race.
pub const USUAL_RESIDENT_BLOCKS: usize = 2;
/// More start only when all resident blocks spin, waiting for one that has not started.
const MAX_RESIDENT_BLOCKS: usize = 64;

pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_size: usize,
    /// The kernel's parameters, packed with their natural alignment.
    pub arguments: &'a [u8],
}

impl Launch<'_> {
    pub(crate) fn check_arguments(&self, needed: usize) -> Result<()> {
        let given = self.arguments.len();
        ensure!(given >= needed, "launched with {given} bytes of arguments, but needs {needed}");
        Ok(())
    }
}

/// Events summed over all threads, or on AMD over all waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub launches: u64,
    pub instructions: u64,
    /// Loads, stores and atomics, except those of parameters.
    pub memory_accesses: u64,
    pub barriers: u64,
}

/// The state that outlives a launch.
#[derive(Default)]
pub struct Machine {
    pub memory: GlobalMemory,
    /// What kernels have printed.
    pub output: Vec<u8>,
    /// Orders each round. Without it, threads run in ascending order.
    pub shuffler: Option<Rng>,
    /// What the clock registers report: instructions ever executed, and nanoseconds of waiting for the host.
    pub clock: u64,
    /// Kernels ever launched, which tells one launch from another.
    pub launches: u64,
    /// Grows whenever memory that threads share changes, or a thread exits.
    pub progress: u64,
}

impl Machine {
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        if let Some(shuffler) = &mut self.shuffler {
            shuffler.shuffle(items);
        }
    }
}

/// A block that has started. `Grid` is what all blocks of its launch see.
pub trait Resident<Grid>: Hash + Sized {
    fn new(grid: &Grid, index: u64) -> Result<Self>;
    /// Begins block number `index`, in the storage of this finished one.
    fn start(&mut self, grid: &Grid, index: u64) -> Result<()>;
    /// Gives a turn to each thread or wave that is ready.
    fn run_round(&mut self, grid: &mut Grid) -> Result<()>;
    fn is_finished(&self) -> bool;
    /// One line for each place where threads are.
    fn describe_threads(&self) -> String;
}

pub fn check_shape(grid: [u32; 3], block: [u32; 3], thread_limit: u64) -> Result<()> {
    let threads = volume(block);
    ensure!(
        (1..=thread_limit).contains(&threads),
        "launched with {threads} threads a block, but allows 1 to {thread_limit}"
    );
    ensure!(volume(grid) > 0, "launched with no blocks");
    Ok(())
}

pub fn run_blocks<Grid: AsMut<Machine>, Block: Resident<Grid>>(grid: &mut Grid, count: u64) -> Result<()> {
    let mut unstarted = 0..count;
    let mut resident = Vec::new();
    for index in unstarted.by_ref().take(USUAL_RESIDENT_BLOCKS) {
        resident.push(Block::new(grid, index)?);
    }
    let mut detector = LivelockDetector::default();
    while !resident.is_empty() {
        grid.as_mut().shuffle(&mut resident);
        for block in &mut resident {
            block.run_round(grid)?;
            if block.is_finished()
                && let Some(index) = unstarted.next()
            {
                block.start(grid, index)?;
            }
        }
        resident.retain(|block| !block.is_finished());

        if detector.is_repeating(grid.as_mut().progress, &resident) {
            let stuck = || anyhow!("deadlock: threads spin and nothing changes{}", resident[0].describe_threads());
            let index = unstarted.next().filter(|_| resident.len() < MAX_RESIDENT_BLOCKS).ok_or_else(stuck)?;
            resident.push(Block::new(grid, index)?);
            grid.as_mut().progress += 1;
        }
    }
    Ok(())
}

pub fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

/// The position of the `index`th element of a box along one axis. x varies fastest.
pub fn coordinate(index: u64, size: [u32; 3], axis: usize) -> u64 {
    size[..axis].iter().fold(index, |rest, &length| rest / u64::from(length)) % u64::from(size[axis])
}
