//! One limit on the process, and how messages speak of it.

use bytesize::ByteSize;
use std::fmt;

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
    pub(super) fn new(supply: Supply, name: &'static str, size: u64, used: u64) -> Limit {
        Limit { supply, size, free: size.saturating_sub(used), name }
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
