//! The store's running totals. They tell a link whether the cache is too large without a look at its entries.

use super::envelope::Envelope;
use super::locks::{self, Subject};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

const NAME: &str = "ledger";
/// An update takes microseconds, but its process may be waiting for a core.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Counts of parts since the cache was last cleared.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub hits: u64,
    pub team_hits: u64,
    pub misses: u64,
    pub uploads: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    /// All the bytes that links have added. A scan leaves it alone, so what they add during one is not lost.
    pub growth: i64,
    /// The size less `growth`, as of the last scan. Unknown in a new or damaged ledger.
    pub base: Option<i64>,
    pub counts: Counts,
}

impl Totals {
    pub fn size(&self) -> Option<u64> {
        self.base?.checked_add(self.growth)?.try_into().ok()
    }
}

pub struct Ledger {
    /// The process's only descriptor of the file: closing another would end its locks.
    pub file: Arc<File>,
    /// Growth that is not yet in the file.
    unrecorded: Mutex<i64>,
}

impl Ledger {
    pub fn open(store: &Path) -> io::Result<Ledger> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW)
            .open(store.join(NAME))?;
        Ok(Ledger { file: Arc::new(file), unrecorded: Mutex::new(0) })
    }

    /// Records growth at once, so that a link that is killed later has still counted it. Never waits for another link.
    pub fn grow(&self, bytes: i64) {
        let mut unrecorded = self.unrecorded.lock();
        *unrecorded += bytes;
        self.try_update(&mut unrecorded, |_| {});
    }

    /// Returns the new totals, or `None` if another process is stuck with the ledger.
    pub fn update(&self, change: impl Fn(&mut Totals)) -> Option<Totals> {
        let deadline = Instant::now() + LONGEST_WAIT;
        let mut unrecorded = self.unrecorded.lock();
        loop {
            let totals = self.try_update(&mut unrecorded, &change);
            if totals.is_some() || Instant::now() >= deadline {
                return totals;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn try_update(&self, unrecorded: &mut i64, change: impl Fn(&mut Totals)) -> Option<Totals> {
        let _claim = locks::try_claim(&self.file, Subject::Ledger)?;
        let mut file = &*self.file;
        let found = file.rewind().and_then(|()| Envelope::read(NAME, file)).ok().flatten();
        let mut totals: Totals = found.and_then(|envelope| envelope.value()).unwrap_or_default();
        totals.growth += std::mem::take(unrecorded);
        change(&mut totals);
        let envelope = Envelope::seal(NAME, &totals)?;
        // A write that fails halfway spoils the checksum, and the next link scans.
        let _ = file.write_all_at(envelope.bytes(), 0).and_then(|()| file.set_len(envelope.bytes().len() as u64));
        Some(totals)
    }
}
