//! Compiled parts, kept between links. `docs/cache.md` describes it for users.
//!
//! Only a malformed variable fails a link. Any other trouble costs time and at most a warning, and leaves the output as it is.

mod command;
mod envelope;
mod evict;
mod files;
mod key;
mod ledger;
mod locks;
mod runtimes;
mod settings;
mod store;
mod team;
#[cfg(test)]
mod tests;

pub use command::CacheCommand;
pub use key::{EntryKind, Key};
pub use locks::Claim;
pub use settings::{folder, hide_token};
pub use team::Presence;

use crate::report::diagnostics;
use anyhow::Result;
use envelope::Envelope;
use evict::Allowance;
use locks::Subject;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use settings::CacheSettings;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};
use store::Store;
use team::Team;

/// How long to wait for a part that another link is compiling, before assuming that the link is stuck.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Miss,
    Hit,
    TeamHit,
}

pub struct Cache {
    folder: Option<PathBuf>,
    store: Option<Store>,
    limit: u64,
    team: Option<Arc<Team>>,
    /// For the statistics. A part may be looked up several times, but counts once.
    outcomes: Mutex<HashMap<Key, Outcome>>,
    /// Once a wait for another link has timed out, this link waits for no other.
    has_met_stuck_link: AtomicBool,
    warning: Once,
}

impl Cache {
    pub fn open(is_wanted: bool) -> Result<Cache> {
        let mut settings = CacheSettings::from_environment()?;
        settings.is_on &= is_wanted;
        Ok(Cache::new(folder().as_deref(), settings))
    }

    fn new(folder: Option<&Path>, settings: CacheSettings) -> Cache {
        let store = folder
            .filter(|_| settings.is_on)
            .and_then(|folder| Store::create(folder).inspect_err(|error| warn("cannot use", folder, error)).ok());
        Cache {
            folder: folder.map(Path::to_owned),
            store,
            limit: settings.limit,
            team: settings.server.filter(|_| settings.is_on).map(Team::new),
            outcomes: Mutex::default(),
            has_met_stuck_link: AtomicBool::new(false),
            warning: Once::new(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.store.is_some() || self.team.is_some()
    }

    pub fn has_team(&self) -> bool {
        self.team.is_some()
    }

    /// Looks in the local store, and then at the team cache's answer if the entry was prefetched. It waits for that
    /// answer only if the entry is a part.
    pub fn get<T: DeserializeOwned>(&self, kind: EntryKind, key: Key) -> Option<T> {
        let name = kind.name(key);
        let local = self.store.as_ref().and_then(|store| store.read(&name)?.value());
        if kind != EntryKind::Part {
            return local.or_else(|| {
                let envelope = self.team.as_ref()?.answer_so_far(&name)?;
                self.keep(&name, &envelope);
                envelope.value()
            });
        }
        let found = local.map(|value| (Outcome::Hit, value)).or_else(|| {
            let envelope = self.team.as_ref()?.answer(&name)?;
            self.keep(&name, &envelope);
            Some((Outcome::TeamHit, envelope.value()?))
        });
        let (outcome, value) = found.unzip();
        let mut outcomes = self.outcomes.lock();
        if outcomes.get(&key).is_none_or(|&earlier| earlier == Outcome::Miss) {
            outcomes.insert(key, outcome.unwrap_or(Outcome::Miss));
        }
        value
    }

    pub fn put<T: Serialize>(&self, kind: EntryKind, key: Key, value: &T) {
        self.seal_and_keep(&kind.name(key), value);
    }

    /// Like `put`, and also uploads the entry, in the background.
    pub fn share<T: Serialize>(&self, kind: EntryKind, key: Key, value: &T) {
        let name = kind.name(key);
        if let (Some(envelope), Some(team)) = (self.seal_and_keep(&name, value), &self.team) {
            team.upload(name, envelope, kind == EntryKind::Part);
        }
    }

    fn seal_and_keep<T: Serialize>(&self, name: &str, value: &T) -> Option<Envelope> {
        self.is_on().then(|| Envelope::seal(name, value)).flatten().inspect(|envelope| self.keep(name, envelope))
    }

    pub fn runtime(&self, key: Key) -> Option<Vec<u8>> {
        runtimes::read(self.folder.as_ref()?, key)
    }

    /// Stores a compiled device runtime or library. A failure is ignored, and the next link compiles it again.
    pub fn keep_runtime(&self, key: Key, code: &[u8]) {
        let Some(folder) = self.folder.as_ref().filter(|_| code.len() as u64 <= self.limit) else { return };
        let Ok(growth) = runtimes::write(folder, key, code) else { return };
        if let Some(Store { ledger: Ok(ledger), .. }) = &self.store {
            ledger.grow(growth);
        } else {
            let allowance = Allowance { bytes: self.limit, age: Duration::MAX };
            let _ = evict::runtime_files(folder).and_then(|files| evict::prune(files, |_| allowance));
        }
    }

    /// Starts a look-up in the team cache, unless the entry is in the local store. `worth` is the time that a hit would
    /// save.
    pub fn prefetch(&self, kind: EntryKind, key: Key, worth: Duration) {
        if let Some(team) = &self.team
            && let name = kind.name(key)
            && !self.contains(&name)
        {
            team.look_up(name, worth);
        }
    }

    pub fn is_awaited(&self, part: Key) -> bool {
        self.team.as_ref().is_some_and(|team| team.presence(&EntryKind::Part.name(part)) == Presence::Awaited)
    }

    /// Whether a part that was prefetched can be had without compiling it.
    pub fn presence(&self, part: Key) -> Presence {
        let name = EntryKind::Part.name(part);
        match self.team.as_ref().map_or(Presence::Absent, |team| team.presence(&name)) {
            Presence::Absent if self.contains(&name) => Presence::Present,
            presence => presence,
        }
    }

    fn contains(&self, name: &str) -> bool {
        self.store.as_ref().is_some_and(|store| store.contains(name))
    }

    /// Claims the right to compile a part. `None` if another link is compiling it. After a claim, `get` the part once
    /// more, since another link may just have finished it.
    pub fn try_claim(&self, key: Key) -> Option<Claim> {
        self.lock_file().map_or(Some(Claim::default()), |file| locks::try_claim(file, Subject::Part(key)))
    }

    /// Waits until the link that has claimed the part releases it, is stopped, or seems stuck. The part may still be
    /// missing then.
    pub fn wait_for(&self, key: Key) {
        if let Some(file) = self.lock_file()
            && !self.has_met_stuck_link.load(Ordering::Relaxed)
            && !locks::wait(file, Subject::Part(key), Instant::now() + LONGEST_WAIT)
        {
            self.has_met_stuck_link.store(true, Ordering::Relaxed);
        }
    }

    /// Waits for uploads, records the statistics, and evicts.
    pub fn finish(self) {
        let uploads = self.team.as_ref().map_or(0, |team| team.finish());
        let Some(store @ Store { ledger: Ok(ledger), .. }) = &self.store else { return };
        let outcomes = self.outcomes.lock();
        let count = |wanted| outcomes.values().filter(|&&outcome| outcome == wanted).count() as u64;
        let totals = ledger.update(|totals| {
            totals.counts.hits += count(Outcome::Hit) + count(Outcome::TeamHit);
            totals.counts.team_hits += count(Outcome::TeamHit);
            totals.counts.misses += count(Outcome::Miss);
            totals.counts.uploads += uploads;
        });
        if let Some(totals) = totals {
            self.warn_if_failed(store, store.keep_within(self.limit, totals));
        }
    }

    fn keep(&self, name: &str, envelope: &Envelope) {
        // An entry above the limit would evict all others, and then itself.
        if let Some(store) = self.store.as_ref().filter(|_| envelope.bytes().len() as u64 <= self.limit) {
            self.warn_if_failed(store, store.write(name, envelope));
        }
    }

    fn warn_if_failed(&self, store: &Store, result: io::Result<()>) {
        // A missing file or folder means that the cache was cleared meanwhile, which needs no warning.
        if let Some(error) = result.err().filter(|error| error.kind() != ErrorKind::NotFound) {
            self.warning.call_once(|| warn("cannot write to", &store.folder, &error));
        }
    }

    fn lock_file(&self) -> Option<&Arc<File>> {
        Some(&self.store.as_ref()?.ledger.as_ref().ok()?.file)
    }
}

fn warn(cannot: &str, folder: &Path, error: &io::Error) {
    let way_out = "set OFFLINK_CACHE_DIR to another folder, or OFFLINK_CACHE=off";
    diagnostics::warning(format_args!("{cannot} the cache in {}: {error} ({way_out})", folder.display()));
}
