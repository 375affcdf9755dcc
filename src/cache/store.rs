//! The local store. Each entry is one file, whose modification time records its last use.

use super::envelope::Envelope;
use super::ledger::Ledger;
use crate::ffi::file_system;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The store has a subfolder to itself, since the cache folder may also hold the user's own files.
const FOLDER_NAME: &str = "link-cache";
pub const UNFINISHED_PREFIX: &str = ".unfinished-";
const BLOCK_BYTES: u64 = 4096;
/// The free space that the cache leaves for the link's output. On a small disk it leaves a twentieth instead.
const SPARED_BYTES: u64 = 256 << 20;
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

    /// A damaged entry counts as absent, and the next write replaces it.
    pub fn read(&self, name: &str) -> Option<Envelope> {
        let file = open_own(&self.path(name))?;
        let envelope = Envelope::read(name, &file).ok()??;
        let _ = file.set_modified(SystemTime::now());
        Some(envelope)
    }

    /// There is no `fsync`: an entry that a power cut damages fails its checksum.
    pub fn write(&self, name: &str, envelope: &Envelope) -> io::Result<()> {
        let ledger = self.ledger()?;
        let size = size_on_disk(envelope.bytes().len() as u64);
        if file_system::space(&ledger.file).is_some_and(|disk| disk.free < size + SPARED_BYTES.min(disk.total / 20)) {
            return Err(io::Error::other("its disk is nearly full"));
        }
        let shard = self.shard(name);
        create_private_folder(&shard)?;
        let mut unfinished = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(shard)?;
        unfinished.as_file_mut().write_all(envelope.bytes())?;
        // The kernel's own timestamps are too coarse to show that this write came after a read just before it.
        let _ = unfinished.as_file().set_modified(SystemTime::now());
        let path = self.path(name);
        let replaced = fs::symlink_metadata(&path).as_ref().map_or(0, size_of_file);
        unfinished.persist(path)?;
        ledger.grow(size as i64 - replaced as i64);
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

/// None unless it is a plain file of this user's, since another user could have put any code into it.
pub fn open_own(path: &Path) -> Option<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    let metadata = file.metadata().ok()?;
    (metadata.is_file() && metadata.uid() == file_system::current_user()).then_some(file)
}

pub fn size_of_file(metadata: &Metadata) -> u64 {
    size_on_disk(metadata.len())
}

fn size_on_disk(length: u64) -> u64 {
    length.next_multiple_of(BLOCK_BYTES)
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
