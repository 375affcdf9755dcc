//! Limits how much runs at once, by `--threads`, `--wrapper-jobs`, and the jobserver of make or ninja.
//!
//! A process under a jobserver may run one job. Each further job needs a token. We return a token as soon as no running
//! or waiting job needs it.

use crate::cli::{MAX_COUNT, Options, parse_count};
use crate::ffi;
use crate::report::diagnostics;
use anyhow::{Context, Result};
use jobserver::{Acquired, HelperThread};
use parking_lot::{Condvar, Mutex};
use std::cell::Cell;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::{io, thread};

/// What `--wrapper-jobs` asks for.
#[derive(Clone, Copy)]
pub(super) enum Jobs {
    Unstated,
    Jobserver,
    Fixed(NonZeroUsize),
}

impl Jobs {
    pub fn new(options: &Options) -> Result<Jobs> {
        let Some(value) = &options.wrapper_jobs else { return Ok(Jobs::Unstated) };
        if value.eq_ignore_ascii_case("jobserver") {
            return Ok(Jobs::Jobserver);
        }
        parse_count(value).map(Jobs::Fixed).with_context(|| {
            format!("--wrapper-jobs takes a number from 1 to {MAX_COUNT}, or jobserver, not '{}'", value.display())
        })
    }

    pub fn threads(self, options: &Options) -> usize {
        let fixed = if let Jobs::Fixed(count) = self { Some(count) } else { None };
        let stated = fixed.into_iter().chain(options.threads).min();
        stated.map_or_else(cores, usize::from)
    }

    /// Joins the build's jobserver, if there is one and the user has not fixed the number of jobs.
    pub fn join_jobserver(self) -> Result<()> {
        match (self, ffi::jobserver::connect()) {
            (Jobs::Fixed(_), _) | (Jobs::Unstated, Err(_)) => {}
            (Jobs::Jobserver, Err(_)) => diagnostics::warning(
                "--wrapper-jobs=jobserver found no jobserver, so every core is used \
                 (run make with -j, and before make 4.4 start the rule's command with +)",
            ),
            (_, Ok(client)) => {
                SLOTS.lock().helper = Some(client.into_helper_thread(receive).context("cannot join the jobserver")?);
            }
        }
        Ok(())
    }
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

struct Slots {
    /// The thread that reads tokens. If a job read its own, it could not wake when another of our jobs ends. `None`
    /// without a jobserver.
    helper: Option<HelperThread>,
    tokens: Vec<Acquired>,
    /// How many tokens the helper has been asked for and has not yet delivered.
    requested: usize,
    running: usize,
    waiting: usize,
}

static SLOTS: Mutex<Slots> =
    Mutex::new(Slots { helper: None, tokens: Vec::new(), requested: 0, running: 0, waiting: 0 });
static FREED: Condvar = Condvar::new();

impl Slots {
    /// Returns the tokens that no job needs, and wakes the waiting jobs.
    fn rebalance(&mut self) {
        let needed = if self.helper.is_some() { (self.running + self.waiting).saturating_sub(1) } else { 0 };
        self.tokens.truncate(needed);
        FREED.notify_all();
    }
}

fn receive(token: io::Result<Acquired>) {
    // If the jobserver is broken, no token comes, and jobs take turns in the one slot that needs none.
    let Ok(token) = token else { return };
    let mut slots = SLOTS.lock();
    slots.requested -= 1;
    slots.tokens.push(token);
    slots.rebalance();
}

/// The right to keep one core busy. Its holder must not wait for other jobs, since they may need this slot. That rules
/// out rayon's parallel calls.
#[must_use]
pub struct JobSlot {
    /// False if its thread had a slot already.
    counts: bool,
    _stays_on_its_thread: PhantomData<*const ()>,
}

thread_local!(static HAS_SLOT: Cell<bool> = const { Cell::new(false) });

pub(super) fn running() -> usize {
    SLOTS.lock().running
}

impl JobSlot {
    pub(super) fn wait() -> JobSlot {
        let slot = JobSlot { counts: !HAS_SLOT.replace(true), _stays_on_its_thread: PhantomData };
        if !slot.counts {
            return slot;
        }
        let mut slots = SLOTS.lock();
        slots.waiting += 1;
        while let Some(helper) = slots.helper.as_ref().filter(|_| slots.running > slots.tokens.len()) {
            if slots.requested < slots.waiting {
                helper.request_token();
                slots.requested += 1;
            }
            FREED.wait(&mut slots);
        }
        slots.waiting -= 1;
        slots.running += 1;
        slot
    }
}

impl Drop for JobSlot {
    fn drop(&mut self) {
        if self.counts {
            HAS_SLOT.set(false);
            let mut slots = SLOTS.lock();
            slots.running -= 1;
            slots.rebalance();
        }
    }
}

/// Returns every token. Call it however the link ends: the whole build loses a token that is held when we exit.
pub(super) fn leave_jobserver() {
    let mut slots = SLOTS.lock();
    let helper = slots.helper.take();
    slots.rebalance();
    // Dropping the helper waits for its thread, which may want the lock.
    drop(slots);
    drop(helper);
}
