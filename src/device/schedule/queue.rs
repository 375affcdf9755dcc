//! Hands tasks to threads, each after those that it depends on, and when its machine has the memory for it.

use anyhow::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How far to look for a task that would not have to wait.
const LOOK_AHEAD: usize = 256;
/// A task that was lost this often may itself be what kills workers, so from then on it runs only on this machine.
const MOST_LOSSES: u8 = 2;

pub struct QueuedTask {
    pub cost: u64,
    pub memory: u64,
    pub may_travel: bool,
    /// The positions of the tasks that must finish first.
    pub after: Vec<usize>,
}

/// How a try at a task has ended.
pub enum Attempt<T = ()> {
    Done(T),
    /// It is to be tried again when nothing else is left.
    PutOff,
    /// The machine that had the task is gone.
    Lost,
    /// Another machine took too long, so the task must now run on this one.
    Recalled,
}

impl<T> Attempt<T> {
    /// The value, or else the same ending for another type of value.
    pub fn done<U>(self) -> Result<T, Attempt<U>> {
        match self {
            Attempt::Done(value) => Ok(value),
            Attempt::PutOff => Err(Attempt::PutOff),
            Attempt::Lost => Err(Attempt::Lost),
            Attempt::Recalled => Err(Attempt::Recalled),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Attempt<U> {
        self.done().map_or_else(|other| other, |value| Attempt::Done(change(value)))
    }
}

/// The memory that one machine has for tasks.
pub struct Capacity {
    memory: u64,
    is_remote: bool,
    /// Changed under the queue's lock.
    used: AtomicU64,
}

impl Capacity {
    pub fn here(memory: u64) -> Capacity {
        Capacity { memory, is_remote: false, used: AtomicU64::new(0) }
    }

    pub fn remote(memory: u64) -> Capacity {
        Capacity { is_remote: true, ..Capacity::here(memory) }
    }

    /// A task that is too large for any machine runs here, alone: the estimate may be too high.
    fn admits(&self, memory: u64) -> bool {
        let used = self.used.load(Relaxed);
        used.saturating_add(memory) <= self.memory || (used == 0 && !self.is_remote)
    }
}

/// The queue's callbacks to the owner of its tasks.
pub trait Tasks: Sync {
    /// Called when the task becomes ready to start.
    fn announce(&self, at: usize);
    /// Whether the task would begin by waiting. Called under the queue's lock.
    fn would_wait(&self, at: usize) -> bool;
}

/// The greatest ticket is taken first. Its fields: not yet put off, the cost of the longest chain of tasks that starts
/// with this one, and the task's position.
type Ticket = (bool, u64, Reverse<usize>);

struct QueueState {
    ready: BTreeSet<Ticket>,
    /// For each task, how many it still waits for.
    missing: Vec<usize>,
    losses: Vec<u8>,
    running: usize,
    idle_here: usize,
    failure: Option<(usize, anyhow::Error)>,
}

impl QueueState {
    fn is_over(&self) -> bool {
        self.failure.is_some() || (self.ready.is_empty() && self.running == 0)
    }
}

pub struct Queue<'a> {
    tasks: &'a [QueuedTask],
    owner: &'a dyn Tasks,
    state: Mutex<QueueState>,
    changed: Condvar,
    dependents: Vec<Vec<usize>>,
    urgency: Vec<u64>,
}

impl<'a> Queue<'a> {
    pub fn new(tasks: &'a [QueuedTask], owner: &'a dyn Tasks) -> Queue<'a> {
        let mut dependents = vec![Vec::new(); tasks.len()];
        tasks
            .iter()
            .enumerate()
            .for_each(|(at, task)| task.after.iter().for_each(|&earlier| dependents[earlier].push(at)));
        // The longest chain from each task to the end, so that no such chain is left to run alone.
        let mut urgency: Vec<_> = tasks.iter().map(|task| task.cost).collect();
        let mut unseen: Vec<_> = dependents.iter().map(Vec::len).collect();
        let mut known: Vec<_> = (0..tasks.len()).filter(|&at| unseen[at] == 0).collect();
        while let Some(at) = known.pop() {
            for &earlier in &tasks[at].after {
                urgency[earlier] = urgency[earlier].max(tasks[earlier].cost + urgency[at]);
                unseen[earlier] -= 1;
                known.extend((unseen[earlier] == 0).then_some(earlier));
            }
        }
        let first = (0..tasks.len()).filter(|&at| tasks[at].after.is_empty());
        let ready: BTreeSet<_> = first.map(|at| (true, urgency[at], Reverse(at))).collect();
        ready.iter().rev().for_each(|&(_, _, Reverse(at))| owner.announce(at));
        let missing = tasks.iter().map(|task| task.after.len()).collect();
        let losses = tasks.iter().map(|task| if task.may_travel { 0 } else { MOST_LOSSES }).collect();
        let state = QueueState { ready, missing, losses, running: 0, idle_here: 0, failure: None };
        Queue { tasks, owner, state: Mutex::new(state), changed: Condvar::new(), dependents, urgency }
    }

    /// Runs tasks for one machine, until none is left or `goes_on` returns false. After a failure no task starts.
    ///
    /// `prepare` runs before a task is taken, so it may block without holding one up. Its result is kept until the task
    /// ends. `work` is told whether its task was put off before.
    pub fn serve<T>(
        &self,
        capacity: &Capacity,
        goes_on: impl Fn() -> bool,
        prepare: impl Fn() -> T,
        work: impl Fn(usize, bool) -> Result<Attempt>,
    ) {
        while self.wait_for_task(capacity, &goes_on) {
            let _prepared = prepare();
            let Some((is_new, _, Reverse(at))) = self.take(capacity) else { continue };
            let _running = Running { queue: self, capacity, at };
            match work(at, !is_new) {
                Ok(Attempt::Done(())) => {
                    for next in self.released_by(at) {
                        self.owner.announce(next);
                        self.state().ready.insert(self.ticket(next, true));
                    }
                }
                Ok(Attempt::PutOff) => _ = self.state().ready.insert(self.ticket(at, false)),
                Ok(Attempt::Lost) => self.give_back(at, 1),
                Ok(Attempt::Recalled) => self.give_back(at, MOST_LOSSES),
                Err(error) => {
                    let failure = &mut self.state().failure;
                    *failure = failure.take().filter(|(earlier, _)| *earlier < at).or(Some((at, error)));
                }
            }
        }
    }

    /// The error is that of the first task that failed.
    pub fn outcome(self) -> Result<()> {
        self.state().failure.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    pub fn is_over(&self) -> bool {
        self.state().is_over()
    }

    pub fn has_idle_thread(&self) -> bool {
        self.state().idle_here > 0
    }

    /// The tasks that another machine could start now, the most urgent first.
    pub fn backlog(&self) -> Vec<(usize, &QueuedTask)> {
        let state = self.state();
        let new = state.ready.iter().rev().filter(|ticket| ticket.0).map(|&(_, _, Reverse(at))| at);
        new.filter(|&at| state.losses[at] < MOST_LOSSES).map(|at| (at, &self.tasks[at])).collect()
    }

    /// Wakes the waiting threads, so that they check `goes_on` again.
    pub fn wake(&self) {
        let _state = self.state();
        self.changed.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock()
    }

    fn ticket(&self, at: usize, is_new: bool) -> Ticket {
        (is_new, self.urgency[at], Reverse(at))
    }

    fn admitted<'s>(&'s self, state: &'s QueueState, capacity: &'s Capacity) -> impl Iterator<Item = Ticket> + 's {
        state.ready.iter().rev().copied().filter(|&(_, _, Reverse(at))| {
            capacity.admits(self.tasks[at].memory) && !(capacity.is_remote && state.losses[at] >= MOST_LOSSES)
        })
    }

    /// False when no more work will come.
    fn wait_for_task(&self, capacity: &Capacity, goes_on: impl Fn() -> bool) -> bool {
        let (mut state, is_here) = (self.state(), usize::from(!capacity.is_remote));
        while !state.is_over() && goes_on() {
            if self.admitted(&state, capacity).next().is_some() {
                return true;
            }
            state.idle_here += is_here;
            self.changed.wait(&mut state);
            state.idle_here -= is_here;
        }
        false
    }

    fn take(&self, capacity: &Capacity) -> Option<Ticket> {
        let mut state = self.state();
        let first = self.admitted(&state, capacity).next().filter(|_| state.failure.is_none())?;
        let is_prompt = |&(is_new, _, Reverse(at)): &Ticket| is_new && !self.owner.would_wait(at);
        let ticket = self.admitted(&state, capacity).take(LOOK_AHEAD).find(is_prompt).unwrap_or(first);
        state.ready.remove(&ticket);
        state.running += 1;
        capacity.used.fetch_add(self.tasks[ticket.2.0].memory, Relaxed);
        Some(ticket)
    }

    fn give_back(&self, at: usize, losses: u8) {
        let mut state = self.state();
        state.losses[at] += losses;
        state.ready.insert(self.ticket(at, true));
    }

    fn released_by(&self, at: usize) -> Vec<usize> {
        let missing = &mut self.state().missing;
        self.dependents[at].iter().for_each(|&next| missing[next] -= 1);
        self.dependents[at].iter().copied().filter(|&next| missing[next] == 0).collect()
    }
}

/// Frees the memory and wakes the other threads when a task ends, even by a panic.
struct Running<'a> {
    queue: &'a Queue<'a>,
    capacity: &'a Capacity,
    at: usize,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state();
        state.running -= 1;
        self.capacity.used.fetch_sub(self.queue.tasks[self.at].memory, Relaxed);
        self.queue.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::thread;

    /// The tasks at these positions would wait.
    struct Slow(Vec<usize>);

    impl Tasks for Slow {
        fn announce(&self, _: usize) {}

        fn would_wait(&self, at: usize) -> bool {
            self.0.contains(&at)
        }
    }

    fn task(size: u64) -> QueuedTask {
        QueuedTask { cost: size, memory: size, may_travel: true, after: Vec::new() }
    }

    /// The tasks that a machine starts if none ends.
    fn started(queue: &Queue, capacity: &Capacity) -> Vec<usize> {
        std::iter::from_fn(|| Some(queue.take(capacity)?.2.0)).collect()
    }

    #[test]
    fn a_large_task_starts_only_when_it_fits_and_small_ones_fill_the_rest() {
        let (tasks, owner) = ([60, 70, 10, 15, 8].map(task), Slow(Vec::new()));
        let (queue, here) = (Queue::new(&tasks, &owner), Capacity::here(100));
        assert_eq!(started(&queue, &here), [1, 3, 2]);
        drop(Running { queue: &queue, capacity: &here, at: 1 });
        assert_eq!(started(&queue, &here), [0, 4]);
    }

    #[test]
    fn a_task_above_the_limit_runs_here_and_alone() {
        let (tasks, owner) = ([500, 1].map(task), Slow(Vec::new()));
        assert_eq!(started(&Queue::new(&tasks, &owner), &Capacity::here(100)), [0]);
        assert_eq!(started(&Queue::new(&tasks, &owner), &Capacity::remote(100)), [1]);
    }

    #[test]
    fn a_task_that_would_wait_lets_others_go_first() {
        let (tasks, owner) = ([3, 2, 1].map(task), Slow(vec![0]));
        assert_eq!(started(&Queue::new(&tasks, &owner), &Capacity::here(100)), [1, 2, 0]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn each_task_runs_once_after_those_it_needs_and_within_the_memory(
            shapes in prop::collection::vec((1..9u64, prop::collection::btree_set(0..30usize, 0..4), 0..5), 0..30),
            memory in 0..20u64,
        ) {
            let shaped = |(at, (size, after, kind)): (usize, &(u64, BTreeSet<usize>, i32))| QueuedTask {
                after: after.iter().copied().filter(|&earlier| earlier < at).collect(),
                may_travel: *kind != 0,
                ..task(*size)
            };
            let (tasks, owner) = (Vec::from_iter(shapes.iter().enumerate().map(shaped)), Slow(vec![1, 5]));
            let (queue, done) = (Queue::new(&tasks, &owner), Mutex::new(BTreeSet::new()));
            let machines = [Capacity::here(memory), Capacity::remote(memory)].map(|own| (own, AtomicU64::new(0)));
            let work = |(capacity, used): &(Capacity, AtomicU64), at: usize, was_put_off: bool| {
                let others = used.fetch_add(tasks[at].memory, Relaxed);
                thread::yield_now();
                used.fetch_sub(tasks[at].memory, Relaxed);
                anyhow::ensure!(others + tasks[at].memory <= memory || (others == 0 && !capacity.is_remote));
                anyhow::ensure!(tasks[at].may_travel || !capacity.is_remote);
                let mut done = done.lock();
                anyhow::ensure!(tasks[at].after.iter().all(|earlier| done.contains(earlier)) && !done.contains(&at));
                Ok(match shapes[at].2 {
                    1 if !was_put_off => Attempt::PutOff,
                    2 if capacity.is_remote => Attempt::Lost,
                    3 if capacity.is_remote => Attempt::Recalled,
                    _ => Attempt::Done(_ = done.insert(at)),
                })
            };
            thread::scope(|scope| {
                for machine in machines.iter().cycle().take(6) {
                    scope.spawn(|| queue.serve(&machine.0, || true, || (), |at, again| work(machine, at, again)));
                }
            });
            prop_assert!(queue.outcome().is_ok());
            prop_assert_eq!(done.lock().len(), tasks.len());
        }
    }
}
