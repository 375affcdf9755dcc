//! One thread block: whose turn it is, and who waits for what.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use anyhow::{Result, ensure};

use super::barrier::{Arrival, BARRIER_COUNT, Barrier};
use super::grid::Grid;
use super::thread::{Pause, Thread};
use super::warp::{Request, lanes};
use crate::code::{BarrierKind, WARP_SIZE, WarpKind};
use crate::machine::{Resident, volume};
use crate::memory::SharedMemory;

/// `activemask` waits for the rest of its warp to stop, so that lanes converge. Since they may be spinning on a lock
/// that a waiting lane holds, it waits at most this many rounds.
const CONVERGENCE_ROUNDS: u32 = 64;

#[derive(Clone, Copy)]
enum State {
    Ready,
    AtBarrier(Arrival),
    InWarp(Request),
    Exited,
}

pub struct Block<'a> {
    index: u64,
    threads: Vec<Thread<'a>>,
    states: Vec<State>,
    shared: SharedMemory<'a>,
    barriers: [Barrier; BARRIER_COUNT],
    /// For each warp, the lanes that have not exited.
    live: Vec<u32>,
    /// For each warp, the lanes that wait in a warp operation.
    in_warp: Vec<u32>,
    /// For each warp, how many rounds a lane has been at `activemask`.
    converging: Vec<Option<u32>>,
    /// The threads of the next round.
    ready: Vec<usize>,
    /// The threads of this round; a field only so that its allocation is reused.
    running: Vec<usize>,
}

impl<'a> Resident<Grid<'a>> for Block<'a> {
    fn new(grid: &Grid<'a>, index: u64) -> Result<Self> {
        let size = volume(grid.launch.block) as usize;
        let warps = size.div_ceil(WARP_SIZE);
        let mut block = Self {
            index,
            threads: (0..size).map(|thread| Thread::new(thread, &grid.program.functions[grid.kernel])).collect(),
            states: vec![State::Exited; size],
            shared: SharedMemory::new(&grid.program.shared_variables, grid.launch.dynamic_shared_size),
            barriers: Default::default(),
            live: vec![0; warps],
            in_warp: vec![0; warps],
            converging: vec![None; warps],
            ready: Vec::new(),
            running: Vec::new(),
        };
        block.start(grid, index)?;
        Ok(block)
    }

    fn start(&mut self, grid: &Grid<'a>, index: u64) -> Result<()> {
        self.index = index;
        self.shared.reset();
        self.barriers.fill(Barrier::default());
        for thread in 0..self.threads.len() {
            self.threads[thread].start(grid, index)?;
            self.live[thread / WARP_SIZE] |= 1 << (thread % WARP_SIZE);
            self.wake(thread);
        }
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.live.iter().all(|&lanes| lanes == 0)
    }

    fn run_round(&mut self, grid: &mut Grid<'a>) -> Result<()> {
        let mut running = std::mem::replace(&mut self.ready, std::mem::take(&mut self.running));
        running.sort_unstable();
        grid.machine.shuffle(&mut running);
        for thread in running.drain(..) {
            match self.threads[thread].take_turn(grid, &mut self.shared)? {
                Pause::Yield => self.ready.push(thread),
                Pause::Barrier(arrival) => self.arrive(thread, arrival),
                Pause::Warp(request) => self.join_warp(thread, request),
                Pause::Exit => {
                    grid.machine.progress += 1;
                    self.exit(thread);
                }
            }
        }
        self.running = running;
        (0..self.live.len()).for_each(|warp| self.converge(warp));
        ensure!(
            !self.ready.is_empty() || self.is_finished(),
            "deadlock: every thread waits{}",
            self.describe_threads()
        );
        Ok(())
    }

    fn describe_threads(&self) -> String {
        let mut groups = BTreeMap::<String, Vec<usize>>::new();
        for (index, (thread, state)) in self.threads.iter().zip(&self.states).enumerate() {
            let activity = match state {
                State::Exited => continue,
                State::Ready => format!("running {}", thread.next_location()),
                State::AtBarrier(arrival) => format!("waiting for barrier {} {}", arrival.id, thread.last_location()),
                State::InWarp(request) => format!("waiting for lanes {:#x} {}", request.mask, thread.last_location()),
            };
            groups.entry(activity).or_default().push(index);
        }
        let describe = |(place, threads): (String, Vec<usize>)| match threads[..] {
            [only] => format!("\n  block {}, thread {only}: {place}", self.index),
            _ => format!("\n  block {}, thread {} and {} more: {place}", self.index, threads[0], threads.len() - 1),
        };
        groups.into_iter().map(describe).collect()
    }
}

impl Block<'_> {
    fn wake(&mut self, thread: usize) {
        self.states[thread] = State::Ready;
        self.ready.push(thread);
    }

    fn exit(&mut self, thread: usize) {
        let warp = thread / WARP_SIZE;
        self.states[thread] = State::Exited;
        self.live[warp] &= !(1 << (thread % WARP_SIZE));
        (0..BARRIER_COUNT).for_each(|id| self.try_release(id));
        lanes(self.in_warp[warp]).for_each(|lane| self.try_warp_operation(warp, lane));
    }

    fn arrive(&mut self, thread: usize, arrival: Arrival) {
        match arrival.kind {
            BarrierKind::Arrive => self.wake(thread),
            _ => self.states[thread] = State::AtBarrier(arrival),
        }
        if self.barriers[arrival.id].arrive(thread, arrival, &self.live) {
            self.try_release(arrival.id);
        }
    }

    #[inline]
    fn try_release(&mut self, id: usize) {
        let Some(release) = self.barriers[id].try_release(&self.live) else { return };
        for warp in 0..self.live.len() {
            for thread in lanes(release.threads[warp]).map(|lane| warp * WARP_SIZE + lane) {
                if let State::AtBarrier(arrival) = self.states[thread]
                    && arrival.id == id
                {
                    self.threads[thread].set(arrival.to, release.result(arrival.kind));
                    self.wake(thread);
                }
            }
        }
    }

    fn join_warp(&mut self, thread: usize, request: Request) {
        let (warp, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        self.states[thread] = State::InWarp(request);
        self.in_warp[warp] |= 1 << lane;
        if request.kind == WarpKind::ActiveMask {
            self.converging[warp].get_or_insert(0);
        }
        self.try_warp_operation(warp, lane);
    }

    fn request(&self, warp: usize, lane: usize) -> Option<Request> {
        if let State::InWarp(request) = self.states[warp * WARP_SIZE + lane] { Some(request) } else { None }
    }

    /// The lanes that wait for the same operation as `request`.
    fn partners(&self, warp: usize, request: Request) -> u32 {
        let meets = |&lane: &usize| self.request(warp, lane).is_some_and(|other| other.meets(&request));
        lanes(self.in_warp[warp]).filter(meets).fold(0, |mask, lane| mask | (1 << lane))
    }

    fn try_warp_operation(&mut self, warp: usize, lane: usize) {
        let Some(request) = self.request(warp, lane).filter(|request| request.kind != WarpKind::ActiveMask) else {
            return;
        };
        let members = request.mask & self.live[warp];
        if members & !self.in_warp[warp] == 0 && self.partners(warp, request) == members {
            self.perform(warp, members);
        }
    }

    fn converge(&mut self, warp: usize) {
        let Some(rounds) = self.converging[warp] else { return };
        let is_running = |lane| matches!(self.states[warp * WARP_SIZE + lane], State::Ready);
        if rounds < CONVERGENCE_ROUNDS && lanes(self.live[warp]).any(is_running) {
            self.converging[warp] = Some(rounds + 1);
            return;
        }
        self.converging[warp] = None;
        for lane in lanes(self.in_warp[warp]) {
            if let Some(request) = self.request(warp, lane).filter(|request| request.kind == WarpKind::ActiveMask) {
                self.perform(warp, self.partners(warp, request));
            }
        }
    }

    fn perform(&mut self, warp: usize, members: u32) {
        let mut values = [0; WARP_SIZE];
        for lane in lanes(members) {
            values[lane] = self.request(warp, lane).map_or(0, |request| request.value());
        }
        for lane in lanes(members) {
            let (thread, request) = (warp * WARP_SIZE + lane, self.request(warp, lane).expect("a waiting lane"));
            for (to, result) in request.to.into_iter().zip(request.results(lane, members, &values)) {
                self.threads[thread].set(to, result);
            }
            self.wake(thread);
        }
        self.in_warp[warp] &= !members;
    }
}

impl Hash for Block<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.index, &self.threads, &self.barriers, &self.in_warp, &self.converging).hash(state);
    }
}
