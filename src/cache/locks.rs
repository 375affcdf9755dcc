//! Locks between links. Each is one byte of the ledger's file, so there are no lock files to clean up.

use super::key::Key;
use crate::ffi::file_system;
use std::fs::{self, File};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(5);

/// What a lock protects.
#[derive(Clone, Copy)]
pub enum Subject {
    Ledger,
    Eviction,
    Part(Key),
}

impl Subject {
    fn byte(self) -> i64 {
        match self {
            Subject::Ledger => 0,
            Subject::Eviction => 1,
            Subject::Part(key) => 2 + key.0[..7].iter().fold(0, |byte, &digit| byte << 8 | i64::from(digit)),
        }
    }
}

/// A lock that is held until it is dropped or the process ends. The default value holds none.
#[derive(Default)]
pub struct Claim(Option<(Arc<File>, Subject)>);

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some((file, subject)) = &self.0 {
            file_system::unlock_byte(file, subject.byte());
        }
    }
}

/// `None` if another process holds the lock. On a file system without locks, every claim succeeds.
pub fn try_claim(file: &Arc<File>, subject: Subject) -> Option<Claim> {
    file_system::try_lock_byte(file, subject.byte()).unwrap_or(true).then(|| Claim(Some((file.clone(), subject))))
}

/// Waits while another process holds `subject` and is not stopped. Returns false if the deadline came first.
pub fn wait(file: &File, subject: Subject, deadline: Instant) -> bool {
    while file_system::holder_of_byte(file, subject.byte()).is_some_and(|holder| !is_stopped(holder)) {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(POLL);
    }
    true
}

/// Whether Ctrl-Z or a debugger has stopped the process.
fn is_stopped(process: i32) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status.to_ascii_lowercase().contains("\nstate:\tt")
}
