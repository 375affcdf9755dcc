//! Keeps an envelope in a file, whose modification time records its last use.

use super::envelope::Envelope;
use crate::ffi::file_system;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::SystemTime;

pub const UNFINISHED_PREFIX: &str = ".unfinished-";
const BLOCK_BYTES: u64 = 4096;
/// The free space that the cache leaves for the link's output. On a small disk it leaves a twentieth instead.
const SPARED_BYTES: u64 = 256 << 20;

/// A damaged file counts as absent, and the next write replaces it.
pub fn read(folder: &Path, name: &str) -> Option<Envelope> {
    let file = open_own(&folder.join(name))?;
    let envelope = Envelope::read(name, &file).ok()??;
    let _ = file.set_modified(SystemTime::now());
    Some(envelope)
}

/// Returns by how many bytes the folder grew. There is no `fsync`: a file that a power cut damages fails its checksum.
pub fn write(folder: &Path, name: &str, envelope: &Envelope) -> io::Result<i64> {
    create_private_folder(folder)?;
    let mut unfinished = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(folder)?;
    let size = size_on_disk(envelope.bytes().len() as u64);
    if file_system::space(unfinished.as_file()).is_some_and(|disk| disk.free < size + SPARED_BYTES.min(disk.total / 20))
    {
        return Err(io::Error::other("its disk is nearly full"));
    }
    unfinished.as_file_mut().write_all(envelope.bytes())?;
    // The kernel's own timestamps are too coarse to show that this write came after a read just before it.
    let _ = unfinished.as_file().set_modified(SystemTime::now());
    let path = folder.join(name);
    let replaced = fs::symlink_metadata(&path).as_ref().map_or(0, size_of_file);
    unfinished.persist(path)?;
    Ok(size as i64 - replaced as i64)
}

/// None unless it is a plain file of this user's, since another user could have put any code into it.
fn open_own(path: &Path) -> Option<File> {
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

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
