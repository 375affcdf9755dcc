//! Executes a PTX kernel.
//!
//! Threads take turns. In a round, every ready thread of every resident block runs until it waits, exits, or is about
//! to do something that another thread could race with. The seed decides the order within each round.

mod barrier;
mod block;
mod builtins;
mod grid;
mod printf;
mod stack;
mod thread;
mod view;
mod warp;

use anyhow::{Context, Result};

use crate::link::Program;
use crate::machine::{Counts, Launch, Machine, run_blocks, volume};
use block::Block;
use grid::Grid;
pub use grid::{MAX_SHARED_PER_BLOCK, thread_limit};

pub fn run(
    program: &Program,
    kernel: usize,
    launch: &Launch,
    machine: &mut Machine,
    counts: &mut Counts,
) -> Result<()> {
    counts.launches += 1;
    machine.launches += 1;
    let mut grid = Grid { program, kernel, launch, machine, counts };
    grid.check_launch()
        .and_then(|()| run_blocks::<_, Block>(&mut grid, volume(launch.grid)))
        .with_context(|| format!("kernel {}", program.functions[kernel].name))
}
