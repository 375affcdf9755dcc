//! The local store. Each entry is one file.

use super::envelope::Envelope;
use super::files::{self, create_private_folder};
use super::ledger::Ledger;
use crate::ffi::file_system;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The store has a subfolder to itself, since the cache folder may also hold the user's own files.
const FOLDER_NAME: &str = "link-cache";
/// Tells backup programs to skip the folder: <https://bford.info/cachedir/>.
const BACKUP_TAG: (&str, &str) = ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");

pub struct Store {
    pub folder: PathBuf,
    /// Without a ledger the store is only read, since an entry that is not counted would never be evicted.
    pub ledger: io::Result<Ledger>,
}

impl Store {
    pub fn create(cache_folder: &Path) -> io::Result<Store> {
        match Store::open(cache_folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let folder = cache_folder.join(FOLDER_NAME);
                create_private_folder(&folder)?;
                let _ = fs::write(folder.join(BACKUP_TAG.0), BACKUP_TAG.1);
                Store::open(cache_folder)
            }
            store => store,
        }
    }

    pub fn open(cache_folder: &Path) -> io::Result<Store> {
        let folder = cache_folder.join(FOLDER_NAME);
        let metadata = fs::metadata(&folder)?;
        if !metadata.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        if metadata.uid() != file_system::current_user() {
            return Err(io::Error::other("it belongs to another user"));
        }
        if metadata.mode() & 0o077 != 0 {
            // A CI system that restores the folder may widen its mode. If this fails, `read` still checks each entry's
            // owner.
            let _ = fs::set_permissions(&folder, Permissions::from_mode(metadata.mode() & 0o700));
        }
        Ok(Store { ledger: Ledger::open(&folder), folder })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn read(&self, name: &str) -> Option<Envelope> {
        files::read(&self.shard(name), name)
    }

    pub fn write(&self, name: &str, envelope: &Envelope) -> io::Result<()> {
        let ledger = self.ledger()?;
        ledger.grow(files::write(&self.shard(name), name, envelope)?);
        Ok(())
    }

    pub fn ledger(&self) -> io::Result<&Ledger> {
        self.ledger.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    /// The subfolders that hold entries, one for each first digit of a key.
    pub fn shards(&self) -> impl Iterator<Item = PathBuf> {
        (0..16).map(|digit| self.shard(&format!("{digit:x}")))
    }

    fn shard(&self, name: &str) -> PathBuf {
        self.folder.join(&name[..1])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.shard(name).join(name)
    }
}
