//! What every step of one link shares: options, threads, intermediate files, child processes and clean-up.

pub mod cleanup;
pub mod diagnostics;
mod files;
mod process;
pub mod timing;

pub use process::ToolFailure;

use crate::cli::Options;
use crate::input::Line;
use anyhow::{Context, Result};
use std::ffi::OsString;

/// LLVM recurses deeply on large functions. Only the pages that get used cost memory.
const STACK_BYTES: usize = 256 << 20;

pub struct Session<'a> {
    pub options: &'a Options,
    output_name: OsString,
}

impl Session<'_> {
    /// Runs `link` on the thread pool, and leaves nothing behind however it ends.
    pub fn run(options: &Options, link: fn(&Session, &Line) -> Result<()>) -> Result<()> {
        let line = Line::parse(&options.host_arguments);
        let output = line.output();
        let session = Session { options, output_name: output.file_name().unwrap_or("a.out".as_ref()).to_owned() };
        timing::start();
        let mut guard = cleanup::Guard::new((!options.dry_run && !line.reads(output)).then_some(output));
        let threads = options.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        pool.context("cannot start threads; ask for fewer with --threads")?.install(|| link(&session, &line))?;
        timing::report(options)?;
        guard.keep_output();
        Ok(())
    }

    pub fn clean_up_on_signals(&self) -> Result<()> {
        cleanup::watch_signals().context("cannot watch for signals")
    }
}
