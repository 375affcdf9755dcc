//! Reads from `/proc` how much of each supply is in use.

use rustix::process;
use std::fs;

/// The bytes that the machine can give without swapping.
pub fn available_memory() -> Option<u64> {
    Some(number_after("MemAvailable:", &fs::read_to_string("/proc/meminfo").ok()?)? << 10)
}

pub(super) fn own_bytes(key: &str) -> Option<u64> {
    Some(number_after(key, &fs::read_to_string("/proc/self/status").ok()?)? << 10)
}

pub(super) fn open_files() -> Option<u64> {
    Some(fs::read_dir("/proc/self/fd").ok()?.count() as u64)
}

/// How many threads this user has. Counting them is slow on a busy machine, so if `limit` is far away, this returns the
/// number for all users, which the kernel has ready.
pub(super) fn users_tasks(limit: u64) -> Option<u64> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let everyones: u64 = load.split(['/', ' ']).nth(4)?.parse().ok()?;
    if limit > 2 * everyones + 2048 {
        return Some(everyones);
    }
    let user = u64::from(process::getuid().as_raw());
    let processes = fs::read_dir("/proc").ok()?.flatten();
    let processes = processes.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    let statuses = processes.filter_map(|entry| fs::read(entry.path().join("status")).ok());
    let threads =
        |status: &str| number_after("Threads:", status).filter(|_| number_after("Uid:", status) == Some(user));
    Some(statuses.filter_map(|status| threads(&String::from_utf8_lossy(&status))).sum())
}

/// The first number on the line that starts with the word `key`.
pub(super) fn number_after(key: &str, text: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_ascii_whitespace);
    lines.find_map(|mut words| (words.next() == Some(key)).then(|| words.next()?.parse().ok())?)
}
