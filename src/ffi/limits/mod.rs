//! The limits that this process is under, and how much of each is left.

mod cgroup;

use bytesize::ByteSize;
use rustix::process::{self, Resource, getrlimit};
use std::{fmt, fs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// Bytes that are mapped, whether or not they are used.
    AddressSpace,
    /// Bytes in use. Who takes too many is killed.
    Memory,
    Files,
    /// Threads and processes.
    Tasks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub supply: Supply,
    pub size: u64,
    pub free: u64,
    /// As the user knows it.
    pub name: &'static str,
}

impl Limit {
    fn new(supply: Supply, name: &'static str, size: u64, used: u64) -> Limit {
        Limit { supply, size, free: size.saturating_sub(used), name }
    }

    pub fn all_in_force() -> Vec<Limit> {
        let read = |resource, supply, name, used: fn(u64) -> Option<u64>| {
            let size = getrlimit(resource).current?;
            // What cannot be counted for want of a descriptor counts as unused: that want has its own limit.
            Some(Limit::new(supply, name, size, used(size).unwrap_or(0)))
        };
        let own = [
            read(Resource::As, Supply::AddressSpace, "ulimit -v", |_| own_bytes("VmSize:")),
            read(Resource::Data, Supply::AddressSpace, "ulimit -d", |_| own_bytes("VmData:")),
            read(Resource::Nofile, Supply::Files, "ulimit -n", |_| {
                Some(fs::read_dir("/proc/self/fd").ok()?.count() as u64)
            }),
            read(Resource::Nproc, Supply::Tasks, "ulimit -u", users_tasks),
        ];
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        own.into_iter().flatten().chain(cgroup::limits("/sys/fs/cgroup".as_ref(), &memberships)).collect()
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Limit { size, name, .. } = self;
        match self.supply {
            Supply::AddressSpace | Supply::Memory => write!(f, "the limit of {} of memory ({name})", ByteSize(*size)),
            Supply::Files => write!(f, "the limit of {size} open files ({name})"),
            Supply::Tasks => write!(f, "the limit of {size} processes and threads ({name})"),
        }
    }
}

impl Supply {
    /// Those whose want a message speaks of. Tools and the dynamic loader give us no more than text.
    pub fn wanting_in(message: &str) -> &'static [Supply] {
        let message = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if says(&["too many open files"]) {
            &[Supply::Files]
        } else if says(&["cannot allocate", "out of memory", "memory exhausted", "failed to map", "cannot map"]) {
            &[Supply::AddressSpace, Supply::Memory]
        } else if says(&["resource temporarily unavailable", "cannot fork"]) {
            // A thread's stack that does not fit gives the same error.
            &[Supply::Tasks, Supply::AddressSpace]
        } else {
            &[]
        }
    }
}

/// The bytes that the machine can give without swapping.
pub fn available_memory() -> Option<u64> {
    Some(number_after("MemAvailable:", &fs::read_to_string("/proc/meminfo").ok()?)? << 10)
}

/// The first number on the line that starts with the word `key`.
fn number_after(key: &str, text: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_ascii_whitespace);
    lines.find_map(|mut words| (words.next() == Some(key)).then(|| words.next()?.parse().ok())?)
}

fn own_bytes(key: &str) -> Option<u64> {
    Some(number_after(key, &fs::read_to_string("/proc/self/status").ok()?)? << 10)
}

/// Counting them takes long on a busy machine, so under a high `limit` those of all users stand in.
fn users_tasks(limit: u64) -> Option<u64> {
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
