//! What offlink needs of files beyond the standard library.

use std::ffi::{c_int, c_short};
use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{io, mem};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileIdentity {
    device: u64,
    inode: u64,
}

/// Identifies a regular file, whichever path leads to it. None if the path leads to no regular file.
pub fn identity(path: &Path) -> Option<FileIdentity> {
    let metadata = path.metadata().ok().filter(Metadata::is_file)?;
    Some(FileIdentity { device: metadata.dev(), inode: metadata.ino() })
}

/// Maps a file for the rest of the process: a link reads its inputs until it ends.
pub fn map_file(file: &File) -> io::Result<&'static [u8]> {
    // SAFETY: the mapping is read-only and never removed. Like every linker, we rely on inputs staying
    // unchanged during the link.
    let map = unsafe { memmap2::Mmap::map(file)? };
    Ok(Box::leak(Box::new(map)))
}

/// Locks one byte of a file, which need not be that long. Returns false if another process holds it.
///
/// The lock ends with the process, or when the process closes any descriptor of the file. Children do not inherit it.
pub fn try_lock_byte(file: &File, byte: i64) -> io::Result<bool> {
    match lock_request(file, libc::F_SETLK, libc::F_WRLCK, byte) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        result => result.map(|_| true),
    }
}

pub fn unlock_byte(file: &File, byte: i64) {
    let _ = lock_request(file, libc::F_SETLK, libc::F_UNLCK, byte);
}

/// The id of the other process that has locked a byte. It is not positive if that process is in another container or on
/// another machine.
pub fn holder_of_byte(file: &File, byte: i64) -> Option<i32> {
    let lock = lock_request(file, libc::F_GETLK, libc::F_WRLCK, byte).ok()?;
    (lock.l_type != libc::F_UNLCK as c_short).then_some(lock.l_pid)
}

fn lock_request(file: &File, command: c_int, kind: c_int, byte: i64) -> io::Result<libc::flock> {
    // SAFETY: all zeros is a valid flock.
    let mut lock: libc::flock = unsafe { mem::zeroed() };
    (lock.l_type, lock.l_whence, lock.l_start, lock.l_len) = (kind as c_short, libc::SEEK_SET as c_short, byte, 1);
    // SAFETY: the lock commands take a pointer to a flock, and `lock` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}

pub struct Space {
    pub free: u64,
    pub total: u64,
}

/// The size of the file system that holds `file`, in bytes. None if the file system does not report one.
pub fn space(file: &File) -> Option<Space> {
    let disk = rustix::fs::fstatvfs(file).ok()?;
    let [free, total] = [disk.f_bavail, disk.f_blocks].map(|blocks| blocks.saturating_mul(disk.f_frsize));
    (total > 0).then_some(Space { free, total })
}

/// The owner of the files that we create.
pub fn current_user() -> u32 {
    rustix::process::geteuid().as_raw()
}
