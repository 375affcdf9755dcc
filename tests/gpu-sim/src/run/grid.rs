//! One launch of a PTX kernel, and the limits on it.

use anyhow::{Result, ensure};

use crate::code::Function;
use crate::link::Program;
use crate::machine::{Counts, Launch, MAX_THREADS_PER_BLOCK, Machine, check_shape};

pub const MAX_SHARED_PER_BLOCK: usize = 48 << 10;

/// What all threads of a launch see.
pub struct Grid<'a> {
    pub program: &'a Program,
    pub kernel: usize,
    pub launch: &'a Launch<'a>,
    pub machine: &'a mut Machine,
    pub counts: &'a mut Counts,
}

impl AsMut<Machine> for Grid<'_> {
    fn as_mut(&mut self) -> &mut Machine {
        self.machine
    }
}

impl Grid<'_> {
    pub fn check_launch(&self) -> Result<()> {
        let (kernel, launch) = (&self.program.functions[self.kernel], self.launch);
        check_shape(launch.grid, launch.block, thread_limit(kernel))?;
        let size = launch.dynamic_shared_size;
        ensure!(
            size <= MAX_SHARED_PER_BLOCK,
            "launched with {size} bytes of dynamic shared memory, but a block has only {MAX_SHARED_PER_BLOCK}"
        );
        launch.check_arguments(kernel.parameter_bytes())
    }
}

/// The most threads that a block of this kernel may have.
pub fn thread_limit(kernel: &Function) -> u64 {
    kernel.max_threads.unwrap_or(u64::MAX).min(MAX_THREADS_PER_BLOCK as u64)
}
