//! Stores compiled device runtimes and libraries. They are kept even with the cache off, since every link would compile
//! them otherwise.

use super::envelope::Envelope;
use super::key::Key;
use super::store::{UNFINISHED_PREFIX, open_own, size_of_file};
use serde_bytes::{ByteBuf, Bytes};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub fn folder(cache_folder: &Path) -> PathBuf {
    cache_folder.join("runtime")
}

/// `None` if the file is missing, damaged or another user's.
pub fn read(cache_folder: &Path, key: Key) -> Option<Vec<u8>> {
    let name = key.to_string();
    let file = open_own(&folder(cache_folder).join(&name))?;
    let _ = file.set_modified(SystemTime::now());
    Envelope::read(&name, file).ok()??.value().map(ByteBuf::into_vec)
}

/// Returns the size of the file.
pub fn write(cache_folder: &Path, key: Key, code: &[u8]) -> io::Result<u64> {
    let (folder, name) = (folder(cache_folder), key.to_string());
    let envelope = Envelope::seal(&name, &Bytes::new(code)).ok_or(io::ErrorKind::FileTooLarge)?;
    fs::create_dir_all(&folder)?;
    let mut unfinished = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(&folder)?;
    unfinished.write_all(envelope.bytes())?;
    Ok(size_of_file(&unfinished.persist(folder.join(name))?.metadata()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_file_of_the_users_own_is_read() {
        let (cache, key) = (tempfile::tempdir().unwrap(), Key::of(&"runtime"));
        write(cache.path(), key, b"code").unwrap();
        assert_eq!(read(cache.path(), key).unwrap(), b"code");
        let (entry, moved) = (folder(cache.path()).join(key.to_string()), cache.path().join("moved"));
        // Only root can give a file away.
        if std::os::unix::fs::chown(&entry, Some(crate::ffi::file_system::current_user() + 1), None).is_err() {
            fs::rename(&entry, &moved).unwrap();
            std::os::unix::fs::symlink(&moved, &entry).unwrap();
        }
        assert_eq!(read(cache.path(), key), None);
    }
}
