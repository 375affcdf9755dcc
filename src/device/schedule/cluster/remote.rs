//! One job of the cluster as the link sees it: the cluster command's process, and the workers that have answered through it.

use super::lines::{self, News, WorkOrder, WorkerId, WorkerReport};
use crate::device::schedule::queue::Capacity;
use crate::report::diagnostics;
use crate::session::Background;
use anyhow::Result;
use parking_lot::Mutex;
use std::collections::{HashMap, VecDeque};
use std::io::{BufReader, Write};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How often jobs are looked after. Time is counted in ticks, so that it stands still while the link is stopped.
pub const TICK: Duration = Duration::from_millis(100);
/// A worker that is silent for this many ticks loses its parts, and gets no more until it speaks again.
const SILENT_TICKS: u32 = 50;
/// How long to wait for the last lines of a cluster command that has ended, if a child of it keeps its output open.
const LINGERING_TICKS: u32 = 5;
const KEPT_LINES: usize = 6;

pub struct RemoteWorker {
    id: WorkerId,
    pub host: String,
    pub threads: usize,
    pub capacity: Capacity,
    /// How many of the link's threads feed it.
    pub feeders: AtomicUsize,
    silent_ticks: AtomicU32,
    channel: Arc<JobChannel>,
}

/// The way to the workers of a job, which they all share.
struct JobChannel {
    /// None once the job is to end.
    orders: Mutex<Option<Sender<String>>>,
    is_closed: AtomicBool,
    /// Where the name of each order's result goes.
    awaited: Mutex<HashMap<u64, Sender<String>>>,
    has_compiled: AtomicBool,
}

/// What has come through the cluster command's output.
#[derive(Default)]
struct Heard {
    workers: Vec<Arc<RemoteWorker>>,
    last_lines: VecDeque<String>,
}

pub struct ClusterJob {
    process: Background,
    channel: Arc<JobChannel>,
    heard: Arc<Mutex<Heard>>,
    listener: JoinHandle<()>,
    ticks_since_exit: u32,
    pub idle_ticks: u32,
}

impl ClusterJob {
    pub fn start(command: Command) -> Result<ClusterJob> {
        let (process, mut input, output) = Background::start(command)?;
        let (sender, orders) = mpsc::channel::<String>();
        // On a thread of its own, since a cluster command that is stuck stops reading.
        thread::Builder::new().spawn(move || orders.iter().try_for_each(|order| input.write_all(order.as_bytes())))?;
        let channel = Arc::new(JobChannel {
            orders: Mutex::new(Some(sender)),
            is_closed: AtomicBool::new(false),
            awaited: Mutex::default(),
            has_compiled: AtomicBool::new(false),
        });
        let heard = Arc::<Mutex<Heard>>::default();
        let shared = (channel.clone(), heard.clone());
        let listener = thread::Builder::new().spawn(move || {
            lines::read(BufReader::new(output)).for_each(|said| shared.1.lock().note(said, &shared.0));
        })?;
        Ok(ClusterJob { process, channel, heard, listener, ticks_since_exit: 0, idle_ticks: 0 })
    }

    pub fn workers(&self) -> Vec<Arc<RemoteWorker>> {
        self.heard.lock().workers.clone()
    }

    /// Whether it is still in the cluster's queue, as far as can be told.
    pub fn is_pending(&self) -> bool {
        self.heard.lock().workers.is_empty()
    }

    pub fn has_compiled(&self) -> bool {
        self.channel.has_compiled.load(Relaxed)
    }

    pub fn is_dismissed(&self) -> bool {
        self.channel.is_closed.load(Relaxed)
    }

    /// What the cluster command and the workers printed last, as further lines of a message.
    pub fn last_words(&self) -> String {
        self.heard.lock().last_lines.iter().map(|line| format!("\n  {}", diagnostics::printable(line))).collect()
    }

    /// Returns how the job has ended, if it has.
    pub fn tick(&mut self) -> Option<ExitStatus> {
        let workers = self.workers();
        workers.iter().for_each(|worker| _ = worker.silent_ticks.fetch_add(1, Relaxed));
        let is_idle = !workers.is_empty() && self.channel.awaited.lock().is_empty();
        self.idle_ticks = if is_idle { self.idle_ticks + 1 } else { 0 };
        let status = self.process.status()?;
        self.ticks_since_exit += 1;
        (self.listener.is_finished() || self.ticks_since_exit > LINGERING_TICKS).then_some(status)
    }

    /// Ends the workers' input, so that they leave and the job succeeds. A job without a live worker is cancelled.
    pub fn dismiss(&mut self) {
        self.channel.close();
        if !self.workers().iter().any(|worker| worker.has_spoken_lately()) {
            self.process.terminate();
        }
    }

    pub fn has_exited(&mut self) -> bool {
        self.process.status().is_some()
    }
}

impl Drop for ClusterJob {
    fn drop(&mut self) {
        self.channel.close();
    }
}

impl JobChannel {
    fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.orders.lock().take();
        self.awaited.lock().clear();
    }
}

impl Heard {
    fn note(&mut self, said: Result<WorkerReport, String>, channel: &Arc<JobChannel>) {
        let WorkerReport { worker: id, news } = match said {
            Ok(report) => report,
            Err(text) => {
                self.last_lines.extend((!text.is_empty()).then_some(text));
                self.last_lines.drain(..self.last_lines.len().saturating_sub(KEPT_LINES));
                return;
            }
        };
        self.workers.iter().filter(|own| own.id == id).for_each(|own| own.silent_ticks.store(0, Relaxed));
        match news {
            News::Alive => {}
            News::Ready { host, threads, memory } => self.workers.push(Arc::new(RemoteWorker {
                id,
                host: diagnostics::printable(&host),
                threads,
                capacity: Capacity::remote(memory),
                feeders: AtomicUsize::new(0),
                silent_ticks: AtomicU32::new(0),
                channel: channel.clone(),
            })),
            News::Compiled { number, result } => {
                channel.has_compiled.store(true, Relaxed);
                channel.awaited.lock().get(&number).map(|waiting| waiting.send(result));
            }
        }
    }
}

impl RemoteWorker {
    pub fn is_at_work(&self) -> bool {
        !self.channel.is_closed.load(Relaxed) && self.has_spoken_lately()
    }

    /// Ends the job that this worker belongs to.
    pub fn retire(&self) {
        self.channel.close();
    }

    fn has_spoken_lately(&self) -> bool {
        self.silent_ticks.load(Relaxed) < SILENT_TICKS
    }

    /// Sends an order. `wait` is given what will receive the name of the result's file.
    pub fn ask<T>(&self, number: u64, request: &str, wait: impl FnOnce(Receiver<String>) -> T) -> T {
        let (sender, result) = mpsc::channel();
        self.channel.awaited.lock().insert(number, sender);
        let order = lines::write(&WorkOrder { worker: self.id, number, request: request.to_owned() });
        self.channel.orders.lock().as_ref().map(|orders| orders.send(order));
        let outcome = wait(result);
        self.channel.awaited.lock().remove(&number);
        outcome
    }
}
