//! What every step of one link shares: options, threads, intermediate files, child processes and clean-up.

pub mod cleanup;
pub mod diagnostics;
mod files;
mod process;
pub mod progress;
pub mod timing;

pub use process::ToolFailure;

use crate::cli::Options;
use crate::input::Line;
use anyhow::{Context, Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::ffi::OsString;
use std::sync::OnceLock;

/// LLVM recurses deeply on large functions. Only the pages that get used cost memory.
const STACK_BYTES: usize = 256 << 20;

pub struct Session<'a> {
    pub options: &'a Options,
    output_name: OsString,
    pool: OnceLock<Result<ThreadPool, ThreadPoolBuildError>>,
}

impl Session<'_> {
    /// Runs `link` and leaves nothing behind however it ends.
    pub fn run(options: &Options, link: fn(&Session, &Line) -> Result<()>) -> Result<()> {
        let line = Line::parse(&options.host_arguments);
        let output = line.output();
        let session = Session {
            options,
            output_name: output.file_name().unwrap_or("a.out".as_ref()).to_owned(),
            pool: OnceLock::new(),
        };
        timing::start();
        let mut guard = cleanup::Guard::new((!options.dry_run && !line.reads(output)).then_some(output));
        link(&session, &line)?;
        timing::report(options)?;
        guard.keep_output();
        Ok(())
    }

    /// Runs `work` on the link's threads. They start on first use: a small link without device code is faster without.
    pub fn in_parallel<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = self.pool.get_or_init(|| {
            let threads = self.options.threads.or_else(|| std::thread::available_parallelism().ok());
            ThreadPoolBuilder::new().num_threads(threads.map_or(1, usize::from)).stack_size(STACK_BYTES).build()
        });
        let pool =
            pool.as_ref().map_err(|error| anyhow!("cannot start threads ({error}): ask for fewer with --threads"))?;
        pool.install(work)
    }

    pub fn clean_up_on_signals(&self) -> Result<()> {
        cleanup::watch_signals().context("cannot watch for signals")
    }
}
