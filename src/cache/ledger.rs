//! The ledger: a file with the store's running totals. It tells a link whether the cache is too large, without a scan
//! of the entries.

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
/// How long to wait for another link's update. One takes microseconds, but that process may be waiting for a core.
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
    /// The sum of all bytes that links have added. A scan does not change it, so bytes added during a scan still count.
    pub growth: i64,
    /// The store's size minus `growth`, as of the last scan. `None` if the ledger is new or was damaged.
    pub base: Option<i64>,
    pub counts: Counts,
}

impl Totals {
    pub fn size(&self) -> Option<u64> {
        self.base?.checked_add(self.growth)?.try_into().ok()
    }
}

pub struct Ledger {
    /// This must be the process's only descriptor of the file, since closing any other would release its locks.
    pub file: Arc<File>,
    /// Growth that is not yet in the file. The mutex also makes our own threads take turns, which file locks do not.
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

    /// Records growth at once, so that it counts even if this link is killed later. If another link holds the ledger,
    /// the growth is kept for the next update.
    pub fn grow(&self, bytes: i64) {
        let mut unrecorded = self.unrecorded.lock();
        *unrecorded += bytes;
        self.try_update(&mut unrecorded, |_| {});
    }

    /// Returns the new totals, or `None` if another process holds the ledger for too long.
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
        // If the write fails halfway, the checksum is wrong, and the next link scans the store.
        let _ = file.write_all_at(envelope.bytes(), 0).and_then(|()| file.set_len(envelope.bytes().len() as u64));
        Some(totals)
    }
}
