//! A block's named barriers. As in hardware they count whole warps, and threads that have exited count as arrived.

use anyhow::{Result, ensure};

use crate::code::{BarrierKind, Register, WARP_SIZE};
use crate::machine::MAX_THREADS_PER_BLOCK;

pub const BARRIER_COUNT: usize = 16;

/// One mask of lanes for each warp.
pub type ThreadSet = [u32; MAX_THREADS_PER_BLOCK / WARP_SIZE];

#[derive(Clone, Copy)]
pub struct Arrival {
    pub kind: BarrierKind,
    pub id: usize,
    /// 0 for the whole block.
    warps: usize,
    vote: bool,
    pub to: Register,
}

impl Arrival {
    pub fn new(kind: BarrierKind, id: u32, threads: u32, vote: bool, to: Register) -> Result<Self> {
        let (id, threads) = (id as usize, threads as usize);
        ensure!(id < BARRIER_COUNT, "there is no barrier {id}");
        ensure!(threads.is_multiple_of(WARP_SIZE), "a barrier for {threads} threads, which is not whole warps");
        Ok(Self { kind, id, warps: threads / WARP_SIZE, vote, to })
    }
}

#[derive(Clone, Default, Hash)]
pub struct Barrier {
    arrived: ThreadSet,
    voted: ThreadSet,
    warps: usize,
    in_use: bool,
}

pub struct Release {
    pub threads: ThreadSet,
    arrivals: u32,
    votes: u32,
}

impl Release {
    /// What a thread that waits with `kind` receives.
    pub fn result(&self, kind: BarrierKind) -> u64 {
        match kind {
            BarrierKind::All => (self.votes == self.arrivals).into(),
            BarrierKind::Any => (self.votes > 0).into(),
            _ => self.votes.into(),
        }
    }
}

impl Barrier {
    /// Says whether that completes the thread's warp, which is when a release may become possible.
    pub fn arrive(&mut self, thread: usize, arrival: Arrival, live: &[u32]) -> bool {
        let (warp, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        self.arrived[warp] |= 1 << lane;
        self.voted[warp] |= u32::from(arrival.vote) << lane;
        (self.warps, self.in_use) = (arrival.warps, true);
        live[warp] & !self.arrived[warp] == 0
    }

    pub fn try_release(&mut self, live: &[u32]) -> Option<Release> {
        if !self.in_use {
            return None;
        }
        let is_missing = |&warp: &usize| live[warp] & !self.arrived[warp] != 0;
        let complete = (0..live.len()).filter(|warp| self.arrived[*warp] != 0 && !is_missing(warp));
        let has_quorum = self.warps != 0 && complete.clone().count() >= self.warps;
        if !has_quorum && (0..live.len()).any(|warp| is_missing(&warp)) {
            return None;
        }
        let mut release = Release { threads: ThreadSet::default(), arrivals: 0, votes: 0 };
        complete.for_each(|warp| release.threads[warp] = self.arrived[warp]);
        for warp in (0..live.len()).filter(|&warp| release.threads[warp] != 0) {
            release.arrivals += std::mem::take(&mut self.arrived[warp]).count_ones();
            release.votes += std::mem::take(&mut self.voted[warp]).count_ones();
        }
        self.in_use = self.arrived.iter().any(|&lanes| lanes != 0);
        Some(release)
    }
}
