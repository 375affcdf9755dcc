//! The jobs that share one set of LLVM's options, as tasks of one queue.

use super::job::{Finished, PartJob, Venue};
use super::neighbours;
use super::queue::{Attempt, QueuedTask, Tasks};
use crate::cache::{Cache, EntryKind, Key, Presence};
use crate::device::codegen::Neighbours;
use crate::device::plan::PartId;
use crate::report::progress::Progress;
use anyhow::Result;
use std::sync::OnceLock;

pub struct Batch<'a> {
    /// Each target's jobs are adjacent, in the order of its parts.
    jobs: Vec<(&'a PartJob<'a>, &'a OnceLock<Finished>)>,
    /// Each job's key, set once the job can start, and only if its result may come from the cache.
    keys: Vec<OnceLock<Key>>,
    cache: &'a Cache,
    progress: &'a Progress,
}

impl<'a> Batch<'a> {
    pub fn new(jobs: Vec<(&'a PartJob, &'a OnceLock<Finished>)>, cache: &'a Cache, progress: &'a Progress) -> Self {
        Batch { keys: jobs.iter().map(|_| OnceLock::new()).collect(), jobs, cache, progress }
    }

    pub fn tasks(&self) -> Vec<QueuedTask> {
        let task = |(at, (job, _)): (usize, &(&PartJob, _))| {
            let (cost, before) = (job.part().cost, neighbours::parts_before(&job.link.plan, job.part()));
            let after = before.into_iter().map(|part| self.place(at, part)).collect();
            QueuedTask { cost, memory: job.memory(), may_travel: job.may_be_reused(), after }
        };
        self.jobs.iter().enumerate().map(task).collect()
    }

    /// A part that another link is compiling is put off until nothing else is left, and is then tried again with
    /// `waits`.
    pub fn work(&self, at: usize, waits: bool, venue: Venue) -> Result<Attempt> {
        let (job, result) = self.jobs[at];
        self.progress.part_started(&job.link.id);
        Ok(job.run(&self.neighbours(at), waits, venue)?.map(|finished| {
            self.progress.part_done(&job.link.id);
            result.get_or_init(|| finished);
        }))
    }

    pub fn presence(&self, at: usize) -> Presence {
        self.keys[at].get().map_or(Presence::Absent, |&key| self.cache.presence(key))
    }

    fn place(&self, at: usize, part: PartId) -> usize {
        at - self.jobs[at].0.id.index() + part.index()
    }

    fn neighbours(&self, at: usize) -> Neighbours {
        let entries_of = |part| self.jobs[self.place(at, part)].1.get().map_or(&[][..], |finished| &finished.entries);
        neighbours::of(&self.jobs[at].0.link.plan, self.jobs[at].0.part(), entries_of)
    }
}

impl Tasks for Batch<'_> {
    fn announce(&self, at: usize) {
        let job = self.jobs[at].0;
        if job.may_be_reused() && self.cache.is_on() {
            let key = *self.keys[at].get_or_init(|| job.key(&self.neighbours(at)));
            self.cache.prefetch(EntryKind::Part, key, job.worth());
        }
    }

    fn would_wait(&self, at: usize) -> bool {
        self.keys[at].get().is_some_and(|&key| self.cache.is_awaited(key))
    }
}
