//! `Session`: runs one link, and starts its threads and opens its cache when they are first needed.

use super::jobs::{self, JobSlot, Jobs};
use super::room::Room;
use super::{cleanup, pool};
use crate::cache::{self, Cache};
use crate::cli::{Line, Options};
use crate::ffi::{limits, signals};
use crate::report::tally::Tally;
use crate::report::{diagnostics, timing};
use anyhow::{Context, Result, anyhow};
use rayon::ThreadPool;
use std::ffi::OsString;
use std::sync::OnceLock;

pub struct Session<'a> {
    pub options: &'a Options,
    pub(super) output_name: OsString,
    jobs: Jobs,
    is_worker: bool,
    cache: OnceLock<Result<Cache>>,
    room: OnceLock<Room>,
    fewer_threads: OnceLock<Option<usize>>,
    pool: OnceLock<Result<ThreadPool>>,
    /// Runs heavy work for threads outside `pool`. `pool` cannot take that work, since all its threads are busy
    /// compiling.
    side_pool: OnceLock<Option<ThreadPool>>,
}

impl<'a> Session<'a> {
    fn new(options: &'a Options, output_name: OsString, jobs: Jobs) -> Session<'a> {
        Session {
            options,
            output_name,
            jobs,
            is_worker: false,
            cache: OnceLock::new(),
            room: OnceLock::new(),
            fewer_threads: OnceLock::new(),
            pool: OnceLock::new(),
            side_pool: OnceLock::new(),
        }
    }

    /// Runs `work` as a cluster's worker, which has no output, cache or jobserver.
    pub fn run_worker(options: &Options, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        let _guard = cleanup::Guard::new(None);
        let session = Session { is_worker: true, ..Session::new(options, OsString::new(), Jobs::Unstated) };
        cleanup::watch_signals().context("cannot watch for signals")?;
        work(&session).map_err(|error| session.room().explain(error))
    }

    /// Runs `link` and leaves nothing behind however it ends.
    pub fn run(options: &Options, link: impl FnOnce(&Session, &Line) -> Result<()>) -> Result<()> {
        cache::hide_token();
        let mut line = Line::parse(&options.host_arguments);
        line.keeps_prefixes = options.keeps_prefixes;
        let output = line.output();
        let mut guard = cleanup::Guard::new((!options.dry_run && !line.reads(output)).then_some(output));
        let name = options.program.as_deref().unwrap_or(output).file_name().unwrap_or("a.out".as_ref());
        let session = Session::new(options, name.to_owned(), Jobs::new(options)?);
        timing::start();
        // The link is counted now, since it may end in `exec`.
        let is_first_try = cleanup::earlier_crash().is_none() && !cleanup::has_run_short();
        Tally { links: usize::from(is_first_try), ..Tally::default() }.add();
        let linked = link(&session, &line).map_err(|error| session.room().explain(error));
        jobs::leave_jobserver();
        // This is done even after a failure, since the next link can use the parts that were compiled.
        if let Some(Ok(cache)) = session.cache.into_inner() {
            timing::phase("update the cache", || cache.finish());
        }
        Tally { seconds: timing::elapsed().as_secs_f64(), ..Tally::default() }.add();
        linked?;
        if options.time {
            diagnostics::print(timing::report());
        }
        options.time_trace.iter().filter(|_| !options.dry_run).try_for_each(|path| timing::write_trace(path))?;
        guard.keep_output();
        Ok(())
    }

    /// Runs `work` on the link's threads. They start on first use, so a link without device code does not pay for them.
    pub fn in_parallel<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = self.pool.get_or_init(|| pool::start(self.threads(), self.room()));
        pool.as_ref().map_err(|error| anyhow!("{error:#}"))?.install(work)
    }

    fn room(&self) -> &Room {
        self.room.get_or_init(Room::measure)
    }

    pub fn threads(&self) -> usize {
        if cleanup::has_run_short() { 1 } else { self.room().threads(self.jobs.threads(self.options)) }
    }

    /// How many threads a tool such as lld may start. None if the limits allow as many as it would start by itself.
    pub fn fewer_threads(&self) -> Option<usize> {
        *self.fewer_threads.get_or_init(|| {
            let wanted = self.jobs.threads(self.options).max(jobs::cores());
            (self.room().threads(wanted) < wanted).then(|| self.threads())
        })
    }

    /// Waits until the build can spare a core. Hold the slot around each heavy piece of parallel work.
    pub fn job_slot(&self) -> JobSlot {
        JobSlot::wait()
    }

    /// How many job slots are taken.
    pub fn busy_slots(&self) -> usize {
        jobs::running()
    }

    /// Runs `work` in a job slot, on a thread whose stack is large enough for LLVM.
    pub fn on_a_core<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let in_slot = || {
            let _slot = self.job_slot();
            work()
        };
        let start = || pool::try_start(self.threads().div_ceil(2), self.room());
        match rayon::current_thread_index().is_none().then(|| self.side_pool.get_or_init(start).as_ref()).flatten() {
            Some(pool) => pool.install(in_slot),
            None => in_slot(),
        }
    }

    /// The bytes that the parts being compiled may take together, from now on.
    pub fn memory_for_parts(&self) -> u64 {
        self.room().memory_for_parts(self.threads(), &Room::measure(), limits::available_memory())
    }

    /// How many threads that mostly wait may be started.
    pub fn spare_threads(&self) -> usize {
        self.room().spare_threads()
    }

    /// Whether this process is a cluster's worker, or a link that may use one.
    pub fn shares_work(&self) -> bool {
        self.is_worker || (!self.options.cluster.command.is_empty() && !self.options.dry_run)
    }

    /// Opened on first use, so that a link without device code never touches it.
    pub fn cache(&self) -> Result<&Cache> {
        let is_wanted = !self.options.dry_run && !self.is_worker;
        self.cache.get_or_init(|| Cache::open(is_wanted)).as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Joins the jobserver and starts to watch for signals. Call it before the link takes a token, starts a child or
    /// creates a file.
    pub fn clean_up_on_signals(&self) -> Result<()> {
        if signals::is_watching() {
            return Ok(());
        }
        if let Some(&limit) = self.room().address_space() {
            cleanup::expect_shortage(limit, self.threads());
        }
        self.jobs.join_jobserver()?;
        cleanup::watch_signals_in_link().context("cannot watch for signals")
    }
}
