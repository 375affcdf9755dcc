//! Scans the store, and removes the entries that were used longest ago.

use super::files::{UNFINISHED_PREFIX, size_of_file};
use super::key::EntryKind;
use super::ledger::Totals;
use super::locks::{self, Subject};
use super::runtimes;
use super::store::Store;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// An unfinished file of this age was left by a link that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Entry(EntryKind),
    /// A compiled device runtime or library. It is named by its key alone, and is kept by `runtimes.rs`.
    Runtime,
    /// A temporary file that is still being written, or was abandoned.
    Unfinished,
}

pub struct StoredFile {
    path: PathBuf,
    pub kind: FileKind,
    pub size: u64,
    last_use: SystemTime,
}

impl StoredFile {
    /// `None` for a file that is not ours, or is gone.
    fn of(file: DirEntry, kind_of: fn(&str) -> Option<FileKind>) -> Option<StoredFile> {
        let name = file.file_name().into_string().ok()?;
        let kind = if name.starts_with(UNFINISHED_PREFIX) { FileKind::Unfinished } else { kind_of(&name)? };
        let metadata = file.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(StoredFile { path: file.path(), kind, size: size_of_file(&metadata), last_use: metadata.modified().ok()? })
    }

    fn is_older_than(&self, age: Duration) -> bool {
        self.last_use.elapsed().is_ok_and(|own| own > age)
    }
}

/// The total size and the greatest age that pruning leaves.
pub struct Allowance {
    pub bytes: u64,
    pub age: Duration,
}

#[derive(Default, serde::Serialize)]
pub struct Pruned {
    pub removed_entries: u64,
    pub removed_bytes: u64,
    pub size_bytes: u64,
}

fn files_in(folder: &Path, kind_of: fn(&str) -> Option<FileKind>) -> io::Result<Vec<StoredFile>> {
    match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
        files => Ok(files?.flatten().filter_map(|file| StoredFile::of(file, kind_of)).collect()),
    }
}

/// The files of the compiled runtimes. They are stored even with the cache off, so they can exist without a store.
pub fn runtime_files(cache_folder: &Path) -> io::Result<Vec<StoredFile>> {
    files_in(&runtimes::folder(cache_folder), |name| blake3::Hash::from_hex(name).ok().map(|_| FileKind::Runtime))
}

/// Removes files, the least recently used first. `allowance` is given their total size. Links may run meanwhile, and
/// see a removed entry as a miss.
pub fn prune(mut files: Vec<StoredFile>, allowance: impl FnOnce(u64) -> Allowance) -> io::Result<Pruned> {
    files.sort_unstable_by_key(|file| file.last_use);
    let mut pruned = Pruned { size_bytes: files.iter().map(|file| file.size).sum(), ..Pruned::default() };
    let allowance = allowance(pruned.size_bytes);
    for file in files {
        let age = if file.kind != FileKind::Unfinished { allowance.age } else { allowance.age.min(ABANDONED) };
        if pruned.size_bytes > allowance.bytes || file.is_older_than(age) {
            match fs::remove_file(&file.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removal => removal?,
            }
            pruned.removed_entries += 1;
            pruned.removed_bytes += file.size;
            pruned.size_bytes -= file.size;
        }
    }
    Ok(pruned)
}

impl Store {
    /// The store's entries, and the compiled runtimes, which share its size limit.
    pub fn entries(&self) -> io::Result<Vec<StoredFile>> {
        let mut entries = self.folder.parent().map_or(Ok(Vec::new()), runtime_files)?;
        for shard in self.shards() {
            entries.extend(files_in(&shard, |name| EntryKind::of_name(name).map(FileKind::Entry))?);
        }
        Ok(entries)
    }

    /// Prunes the store if it exceeds `limit`, or if its size is unknown. It frees a tenth of the limit, so that the
    /// next links need not scan again.
    pub fn keep_within(&self, limit: u64, totals: Totals) -> io::Result<()> {
        if totals.size().is_some_and(|size| size <= limit) {
            return Ok(());
        }
        if let Some(_claim) = locks::try_claim(&self.ledger()?.file, Subject::Eviction) {
            self.prune(|size| Allowance {
                bytes: if size > limit { limit - limit / 10 } else { limit },
                age: Duration::MAX,
            })?;
        }
        Ok(())
    }

    /// Prunes the store, and records the size that is left in the ledger.
    pub fn prune(&self, allowance: impl FnOnce(u64) -> Allowance) -> io::Result<Pruned> {
        let ledger = self.ledger()?;
        let before = ledger.update(|_| {});
        let pruned = prune(self.entries()?, allowance)?;
        if let Some(before) = before {
            ledger.update(|totals| totals.base = Some(pruned.size_bytes as i64 - before.growth));
        }
        Ok(pruned)
    }
}
