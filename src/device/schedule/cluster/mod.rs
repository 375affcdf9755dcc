//! Has parts compiled on other machines, through `srun` or a command like it. `docs/cluster.md` describes it for users.
//!
//! A *job* here is a `ClusterJob`: one run of the cluster command, whose workers stay for as long as the link has parts for
//! them. For each core of a worker the link has a thread, a *feeder*, which takes parts from the same queue as the
//! threads that compile here. So a job that has not started holds no part. Whatever goes wrong here costs time and a
//! warning: it never fails a link or changes its output.

mod demand;
mod exchange;
mod lines;
mod remote;
mod site;
mod worker;

pub use worker::run as run_worker;

use super::batch::Batch;
use super::estimate;
use super::job::{PartJob, Venue};
use super::queue::{Attempt, Queue};
use crate::cache::{Claim, Key, Presence};
use crate::device::codegen::{CompileRequest, Compiled, Method};
use crate::device::environment::Environment;
use crate::device::target_link::TargetLink;
use crate::report::diagnostics::{self, count};
use anyhow::{Result, anyhow};
use demand::{Backlog, Workforce};
use exchange::Parcel;
use parking_lot::Mutex;
use remote::{ClusterJob, RemoteWorker, TICK};
use site::Site;
use std::collections::BTreeSet;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, ptr, thread};

/// A job that has had nothing to do for so long is given back.
const IDLE_TICKS: u32 = 600;
/// How long a link waits for its jobs to leave before it cancels them.
const FAREWELL: Duration = Duration::from_secs(1);
/// A part is overdue after `OVERDUE_FACTOR` times its estimate and this much.
const GRACE: Duration = Duration::from_secs(10);
const OVERDUE_FACTOR: u32 = 5;
/// A worker gets one further part for so many cores, so that none waits for a file to travel.
const CORES_PER_SPARE_PART: usize = 8;

pub struct Cluster<'a> {
    environment: &'a Environment<'a>,
    links: &'a [TargetLink],
    methods: &'a [Method],
    /// Declared before `site`, so that the jobs are dropped before their folder is removed.
    jobs: Mutex<Vec<PermittedJob>>,
    site: OnceLock<Site>,
    local_threads: usize,
    /// How many more feeders the limits allow.
    spare_threads: AtomicUsize,
    starts_no_more: AtomicBool,
    has_warned: AtomicBool,
    orders: AtomicU64,
    started_jobs: AtomicUsize,
    compiled_parts: AtomicUsize,
}

/// The links that share a cache share `--cluster-jobs` permits.
struct PermittedJob {
    job: ClusterJob,
    permit: usize,
    _claim: Claim,
}

impl<'a> Cluster<'a> {
    /// None if the user has named no cluster command. Nothing is started or written before there is need.
    pub fn new(environment: &'a Environment, links: &'a [TargetLink], methods: &'a [Method]) -> Option<Self> {
        environment.session.shares_work().then(|| Cluster {
            environment,
            links,
            methods,
            jobs: Mutex::default(),
            site: OnceLock::new(),
            local_threads: rayon::current_num_threads(),
            spare_threads: AtomicUsize::new(environment.session.spare_threads()),
            starts_no_more: AtomicBool::new(false),
            has_warned: AtomicBool::new(false),
            orders: AtomicU64::new(0),
            started_jobs: AtomicUsize::new(0),
            compiled_parts: AtomicUsize::new(0),
        })
    }

    /// Helps with the queue while `work_here` serves it.
    pub fn assist(&self, batch: &Batch, queue: &Queue, work_here: impl FnOnce()) {
        thread::scope(|scope| {
            let (_at_work, ended) = mpsc::channel::<()>();
            let oversee = move || {
                let mut cached = BTreeSet::new();
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let jobs = &mut self.jobs.lock();
                    jobs.retain_mut(|own| self.look_after(&mut own.job));
                    let all = jobs.iter().flat_map(|own| own.job.workers());
                    let workers: Vec<_> = all.filter(|worker| worker.is_at_work()).collect();
                    workers.iter().for_each(|worker| self.add_feeders(scope, worker, batch, queue));
                    if let Err(error) = self.add_job(jobs, &workers, batch, queue, &mut cached) {
                        self.give_up(error);
                    }
                    queue.wake();
                }
            };
            if let Err(error) = thread::Builder::new().name("cluster".into()).spawn_scoped(scope, oversee) {
                self.give_up(anyhow!("cannot start a thread: {error}"));
            }
            work_here();
        });
    }

    /// Returns whether the job is still there.
    fn look_after(&self, job: &mut ClusterJob) -> bool {
        let status = job.tick();
        match status {
            _ if job.is_dismissed() => {}
            Some(status) => self.report_end(job, status),
            None if job.idle_ticks >= IDLE_TICKS => job.dismiss(),
            None => {}
        }
        // One that was dismissed and does not leave is cancelled when it is dropped.
        status.is_none() && job.idle_ticks < 2 * IDLE_TICKS
    }

    /// A job that did some work may have met its time limit, and is replaced. Others would fail as this one has.
    fn report_end(&self, job: &ClusterJob, status: ExitStatus) {
        let (submit, words) = (self.environment.session.options.cluster.command[0].display(), job.last_words());
        if job.is_pending() {
            let folder = self.site.get().and_then(|site| site.folder().parent()).unwrap_or("".as_ref()).display();
            let needs = format!("The nodes must have offlink and {folder} (--cluster-folder) under the same paths.");
            self.give_up(anyhow!("{submit} ended ({status}) before a worker was ready{words}\n  {needs}"));
        } else if job.has_compiled() {
            self.warn(format_args!("{submit} ended early ({status}), so its parts are compiled again{words}"));
        } else {
            self.give_up(anyhow!("{submit} ended ({status}) before a part was compiled{words}"));
        }
    }

    /// Starts one more job if the backlog calls for it. `cached` remembers the tasks that need no compiling.
    fn add_job(
        &self,
        jobs: &mut Vec<PermittedJob>,
        workers: &[Arc<RemoteWorker>],
        batch: &Batch,
        queue: &Queue,
        cached: &mut BTreeSet<usize>,
    ) -> Result<()> {
        let (session, options) = (self.environment.session, &self.environment.session.options.cluster);
        if self.starts_no_more.load(Relaxed) || jobs.len() >= options.most_jobs || self.spare_threads.load(Relaxed) == 0
        {
            return Ok(());
        }
        let workforce = Workforce {
            cores: session.busy_slots().clamp(1, self.local_threads)
                + workers.iter().map(|own| own.threads).sum::<usize>(),
            pending: jobs.iter().filter(|own| own.job.is_pending()).count(),
        };
        let mut backlog = Backlog::default();
        let is_needed = queue.backlog().into_iter().any(|(at, task)| {
            match if cached.contains(&at) { Presence::Present } else { batch.presence(at) } {
                Presence::Present => _ = cached.insert(at),
                Presence::Awaited => {}
                Presence::Absent => {
                    backlog.parts += 1;
                    backlog.time += estimate::time(task.cost);
                }
            }
            backlog.calls_for_a_job(&workforce, options.patience)
        });
        let cache = session.cache()?;
        let mut free =
            (0..options.most_jobs).filter(|&permit| is_needed && jobs.iter().all(|own| own.permit != permit));
        let claim = |permit| Some((permit, cache.try_claim(Key::of(&("cluster job", permit)))?));
        let Some((permit, _claim)) = free.find_map(claim) else { return Ok(()) };
        let site = match self.site.get() {
            Some(site) => site,
            None => {
                Site::prepare(self.environment, self.links, self.methods).map(|site| self.site.get_or_init(|| site))?
            }
        };
        let command = site.command(&options.command);
        session.announce(&command);
        jobs.push(PermittedJob { job: ClusterJob::start(command)?, permit, _claim });
        self.started_jobs.fetch_add(1, Relaxed);
        Ok(())
    }

    fn add_feeders<'s>(
        &'s self,
        scope: &'s thread::Scope<'s, '_>,
        worker: &Arc<RemoteWorker>,
        batch: &'s Batch,
        queue: &'s Queue,
    ) {
        let wanted = worker.threads + worker.threads / CORES_PER_SPARE_PART;
        while worker.feeders.load(Relaxed) < wanted && self.spare_threads.load(Relaxed) > 0 && !queue.is_over() {
            let own = worker.clone();
            worker.feeders.fetch_add(1, Relaxed);
            self.spare_threads.fetch_sub(1, Relaxed);
            let feed = move || {
                let compile = |part: &PartJob, request: &CompileRequest| self.compile(&own, queue, part, request);
                let work = |at, waits| batch.work(at, waits, Venue::Remote(&compile));
                queue.serve(&own.capacity, || own.is_at_work(), || (), work);
                own.feeders.fetch_sub(1, Relaxed);
                self.spare_threads.fetch_add(1, Relaxed);
            };
            if thread::Builder::new().name("feeder".into()).spawn_scoped(scope, feed).is_err() {
                worker.feeders.fetch_sub(1, Relaxed);
                self.spare_threads.store(0, Relaxed);
            }
        }
    }

    fn compile(
        &self,
        worker: &RemoteWorker,
        queue: &Queue,
        part: &PartJob,
        request: &CompileRequest,
    ) -> Attempt<Compiled> {
        let target = self.methods.iter().position(|method| ptr::eq(method, part.method));
        let (Some(site), Some(target)) = (self.site.get(), target) else { return Attempt::Recalled };
        let (folder, number) = (site.folder(), self.orders.fetch_add(1, Relaxed));
        let due = Instant::now() + GRACE + estimate::time(part.part().cost) * OVERDUE_FACTOR;
        let wait = |result: Receiver<String>| loop {
            match result.recv_timeout(TICK) {
                Ok(name) => return Attempt::Done(name),
                Err(_) if !worker.is_at_work() || queue.is_over() => return Attempt::Lost,
                Err(_) if Instant::now() > due && queue.has_idle_thread() => return Attempt::Recalled,
                Err(_) => {}
            }
        };
        let exchange = || {
            let sent = exchange::write(folder, &format!("request{number}"), &Parcel { target, request })?;
            let name = match worker.ask(number, &sent, wait).done() {
                Ok(name) => name,
                // The request stays, since the worker may yet come to it.
                Err(other) => return Ok(other),
            };
            let compiled = postcard::from_bytes(&exchange::read(folder, &name)?)?;
            [sent, name].iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
            self.compiled_parts.fetch_add(1, Relaxed);
            part.announce(&format!(", on {}", worker.host));
            Ok(Attempt::Done(compiled))
        };
        exchange().unwrap_or_else(|error| {
            self.give_up(error);
            worker.retire();
            Attempt::Lost
        })
    }

    fn give_up(&self, error: anyhow::Error) {
        self.starts_no_more.store(true, Relaxed);
        self.warn(format_args!("no further job is started: {error:#}"));
    }

    fn warn(&self, problem: std::fmt::Arguments) {
        if !self.has_warned.swap(true, Relaxed) {
            diagnostics::warning(format_args!("--cluster: {problem}"));
        }
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        let (jobs, start) = (self.jobs.get_mut(), Instant::now());
        jobs.iter_mut().for_each(|own| own.job.dismiss());
        while jobs.iter_mut().any(|own| !own.job.is_pending() && !own.job.has_exited()) && start.elapsed() < FAREWELL {
            thread::sleep(TICK / 10);
        }
        let options = self.environment.session.options;
        if options.explain || options.time {
            let [parts, jobs] = [&self.compiled_parts, &self.started_jobs].map(|count| count.load(Relaxed));
            diagnostics::print(format_args!(
                "offlink: the cluster compiled {} in {}",
                count(parts, "part"),
                count(jobs, "job")
            ));
        }
    }
}
