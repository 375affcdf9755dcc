//! The team cache. Requests run on background threads, and a link waits for them only within a time budget.
//!
//! The budget shrinks only while some thread of the link is waiting for the server. So transfers that overlap compiling
//! cost nothing, however long they take. Each hit adds the compile time that it saves to the budget.

mod http;
#[cfg(test)]
mod tests;

use super::envelope::Envelope;
use super::settings::Server;
use crate::ffi::limits::{Limit, Supply};
use crate::report::diagnostics;
use http::{CONNECTIONS, Client, Failure};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

/// The docs promise that a server delays a link by at most 2 s. This leaves a margin.
const BUDGET: Duration = Duration::from_millis(1700);

/// Whether a part can be had without compiling it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    /// The team cache has yet to answer.
    Awaited,
    Absent,
}

enum LookUp {
    /// Not sent yet. Holds the time that a hit would save.
    Queued(Duration),
    UnderWay,
    Hit(Arc<Envelope>),
    Miss,
}

struct Upload {
    name: String,
    envelope: Envelope,
    is_part: bool,
}

#[derive(Default)]
struct TeamState {
    /// The look-ups to send, which go before all uploads. A name whose look-up is no longer `Queued` is skipped.
    gets: VecDeque<String>,
    /// The uploads to send. Parts are at the front.
    puts: VecDeque<Upload>,
    threads: usize,
    look_ups: HashMap<String, LookUp>,
    /// Queued or under way.
    unfinished_uploads: usize,
    /// Of parts.
    uploaded_parts: u64,
    /// How many of the link's threads are waiting for the server.
    waiters: usize,
    /// When the budget will run out. `None` while no thread waits.
    deadline: Option<Instant>,
    /// The time that is left. While threads wait, `deadline` counts instead.
    budget: Duration,
    has_warned: bool,
    is_read_only: bool,
    has_given_up: bool,
}

impl TeamState {
    fn presence(&self, name: &str) -> Presence {
        match self.look_ups.get(name) {
            Some(LookUp::Hit(_)) => Presence::Present,
            Some(LookUp::Queued(_) | LookUp::UnderWay) if !self.has_given_up => Presence::Awaited,
            _ => Presence::Absent,
        }
    }

    fn hit(&self, name: &str) -> Option<Arc<Envelope>> {
        if let LookUp::Hit(envelope) = self.look_ups.get(name)? { Some(envelope.clone()) } else { None }
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(self.budget, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The budget never exceeds `BUDGET`, so a server that dies late costs no more time than one that was dead from the
    /// start.
    fn extend_budget(&mut self, saved: Duration) {
        self.budget = self.time_left().saturating_add(saved).min(BUDGET);
        self.deadline = self.deadline.map(|_| Instant::now() + self.budget);
    }
}

pub struct Team {
    client: Client,
    /// Each connection has a thread of its own.
    most_connections: usize,
    state: Mutex<TeamState>,
    answered: Condvar,
}

impl Team {
    pub fn new(server: Server) -> Arc<Team> {
        let state = TeamState { budget: BUDGET, is_read_only: server.is_read_only, ..TeamState::default() };
        // Connections may take a quarter of the files and threads that are free, and each needs 64 MiB of free memory.
        let allowed = |limit: &Limit| match limit.supply {
            Supply::Files | Supply::Tasks => limit.free / 4,
            Supply::AddressSpace | Supply::Memory => limit.free >> 26,
        };
        let most_connections =
            Limit::all_in_force().iter().map(allowed).fold(CONNECTIONS as u64, u64::min).max(1) as usize;
        Arc::new(Team {
            client: Client::new(server),
            most_connections,
            state: Mutex::new(state),
            answered: Condvar::new(),
        })
    }

    /// Queues a look-up. `worth` is the time that a hit would save.
    pub fn look_up(self: &Arc<Self>, name: String, worth: Duration) {
        let mut state = self.state.lock();
        if !state.has_given_up && !state.look_ups.contains_key(&name) {
            state.look_ups.insert(name.clone(), LookUp::Queued(worth));
            state.gets.push_back(name);
            self.add_thread(&mut state);
        }
    }

    pub fn presence(&self, name: &str) -> Presence {
        self.state.lock().presence(name)
    }

    /// Waits for the answer to an earlier `look_up`, which moves to the front of the queue.
    pub fn answer(&self, name: &str) -> Option<Arc<Envelope>> {
        let mut state = self.state.lock();
        if let Some(LookUp::Queued(_)) = state.look_ups.get(name) {
            state.gets.push_front(name.to_owned());
        }
        self.wait_while(state, |state| state.presence(name) == Presence::Awaited).hit(name)
    }

    /// The answer to an earlier `look_up`, if it has arrived. A look-up that is still queued is cancelled.
    pub fn answer_so_far(&self, name: &str) -> Option<Arc<Envelope>> {
        let mut state = self.state.lock();
        if let Some(queued @ LookUp::Queued(_)) = state.look_ups.get_mut(name) {
            *queued = LookUp::Miss;
        }
        state.hit(name)
    }

    pub fn upload(self: &Arc<Self>, name: String, envelope: Envelope, is_part: bool) {
        let mut state = self.state.lock();
        // The server has a shortcut already if its look-up hit after the link had stopped waiting for it.
        let is_on_server = !is_part && state.hit(&name).is_some();
        if !state.has_given_up && !state.is_read_only && !is_on_server {
            state.unfinished_uploads += 1;
            let upload = Upload { name, envelope, is_part };
            if is_part {
                state.puts.push_front(upload)
            } else {
                state.puts.push_back(upload)
            }
            self.add_thread(&mut state);
        }
    }

    /// Drops the queued uploads that are not parts, waits for the rest, and returns how many parts were uploaded.
    /// Requests that hang end with the process.
    pub fn finish(&self) -> u64 {
        let mut state = self.state.lock();
        let queued = state.puts.len();
        state.puts.retain(|upload| upload.is_part);
        state.unfinished_uploads -= queued - state.puts.len();
        self.wait_while(state, |state| state.unfinished_uploads > 0).uploaded_parts
    }

    /// Waits, and charges the time to the budget. Threads that wait at the same time are charged once.
    fn wait_while<'a>(
        &self,
        mut state: MutexGuard<'a, TeamState>,
        is_pending: impl Fn(&TeamState) -> bool,
    ) -> MutexGuard<'a, TeamState> {
        state.deadline = state.deadline.or(Some(Instant::now() + state.budget));
        state.waiters += 1;
        while !state.has_given_up && is_pending(&state) {
            match state.time_left() {
                Duration::ZERO => self.give_up(&mut state, "is too slow"),
                left => _ = self.answered.wait_for(&mut state, left),
            }
        }
        state.waiters -= 1;
        if state.waiters == 0 {
            (state.budget, state.deadline) = (state.time_left(), None);
        }
        state
    }

    fn add_thread(self: &Arc<Self>, state: &mut TeamState) {
        if state.threads < self.most_connections {
            let team = self.clone();
            match thread::Builder::new().name("team cache".into()).spawn(move || team.serve_queue()) {
                Ok(_) => state.threads += 1,
                Err(error) if state.threads == 0 => {
                    self.give_up(state, &format!("cannot be asked, since offlink cannot start a thread: {error}"))
                }
                Err(_) => {}
            }
        }
    }

    fn serve_queue(&self) {
        let mut state = self.state.lock();
        loop {
            if let Some(name) = state.gets.pop_front() {
                let Some(&LookUp::Queued(worth)) = state.look_ups.get(&name) else { continue };
                state.look_ups.insert(name.clone(), LookUp::UnderWay);
                drop(state);
                state = self.get(name, worth);
            } else if let Some(upload) = state.puts.pop_front() {
                drop(state);
                state = self.put(&upload);
            } else {
                break;
            }
            self.answered.notify_all();
        }
        state.threads -= 1;
    }

    fn get(&self, name: String, worth: Duration) -> MutexGuard<'_, TeamState> {
        let result = self.client.get(&name);
        let mut state = self.state.lock();
        state.look_ups.insert(name.clone(), LookUp::Miss);
        match result {
            Ok(None) => {}
            Ok(Some(envelope)) => {
                state.look_ups.insert(name, LookUp::Hit(Arc::new(envelope)));
                state.extend_budget(worth);
            }
            // The link will make this entry itself, and its upload will replace the damaged one.
            Err(Failure { message, affects_one_entry: true }) => self.warn(&mut state, &message),
            Err(Failure { message, .. }) => self.give_up(&mut state, &message),
        }
        state
    }

    fn put(&self, upload: &Upload) -> MutexGuard<'_, TeamState> {
        let result = self.client.put(&upload.name, &upload.envelope);
        let mut state = self.state.lock();
        state.unfinished_uploads -= 1;
        match result {
            Ok(()) => state.uploaded_parts += u64::from(upload.is_part),
            Err(failure) => {
                state.is_read_only |= !failure.affects_one_entry;
                self.warn(&mut state, &failure.message);
            }
        }
        state
    }

    fn give_up(&self, state: &mut TeamState, problem: &str) {
        state.has_given_up = true;
        state.gets.clear();
        state.puts.clear();
        self.answered.notify_all();
        self.warn(state, &format!("{problem}; linking without it"));
    }

    fn warn(&self, state: &mut TeamState, problem: &str) {
        if !mem::replace(&mut state.has_warned, true) {
            diagnostics::warning(format_args!("the team cache at {} {problem}", self.client.server.url));
        }
    }
}
