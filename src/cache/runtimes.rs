//! Stores compiled device runtimes and libraries. They are kept even with the cache off, since every link would compile
//! them otherwise.

use super::envelope::Envelope;
use super::files;
use super::key::Key;
use serde_bytes::{ByteBuf, Bytes};
use std::io;
use std::path::{Path, PathBuf};

pub fn folder(cache_folder: &Path) -> PathBuf {
    cache_folder.join("runtime")
}

/// `None` if the file is missing, damaged or another user's.
pub fn read(cache_folder: &Path, key: Key) -> Option<Vec<u8>> {
    files::read(&folder(cache_folder), &key.to_string())?.value().map(ByteBuf::into_vec)
}

/// Returns by how many bytes the folder grew.
pub fn write(cache_folder: &Path, key: Key, code: &[u8]) -> io::Result<i64> {
    let name = key.to_string();
    let envelope = Envelope::seal(&name, &Bytes::new(code)).ok_or(io::ErrorKind::FileTooLarge)?;
    files::write(&folder(cache_folder), &name, &envelope)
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
            std::fs::rename(&entry, &moved).unwrap();
            std::os::unix::fs::symlink(&moved, &entry).unwrap();
        }
        assert_eq!(read(cache.path(), key), None);
    }
}
