//! One limit on the process, the resource that it limits, and how error messages show that it was reached.

use bytesize::ByteSize;
use std::fmt;

/// A resource that can run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// Bytes that are mapped, whether or not they are used.
    AddressSpace,
    /// Bytes in use. The kernel kills a process that takes too many.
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
    /// The name by which the user sets it, such as `ulimit -v`.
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
    /// The supplies that an error message says have run out. Tools and the dynamic loader report this only as text.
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
