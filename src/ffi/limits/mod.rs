//! The limits that this process is under, and how much of each is left.

mod cgroup;
mod limit;
mod proc;

pub use limit::{Limit, Supply};
pub use proc::available_memory;

use rustix::process::{Resource, getrlimit};
use std::fs;

impl Limit {
    pub fn all_in_force() -> Vec<Limit> {
        let read = |resource, supply, name, used: fn(u64) -> Option<u64>| {
            let size = getrlimit(resource).current?;
            // Measuring may fail for lack of a file descriptor. The limit on open files reports that, so this one
            // counts as unused.
            Some(Limit::new(supply, name, size, used(size).unwrap_or(0)))
        };
        let own = [
            read(Resource::As, Supply::AddressSpace, "ulimit -v", |_| proc::own_bytes("VmSize:")),
            read(Resource::Data, Supply::AddressSpace, "ulimit -d", |_| proc::own_bytes("VmData:")),
            read(Resource::Nofile, Supply::Files, "ulimit -n", |_| proc::open_files()),
            read(Resource::Nproc, Supply::Tasks, "ulimit -u", proc::users_tasks),
        ];
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        own.into_iter().flatten().chain(cgroup::limits("/sys/fs/cgroup".as_ref(), &memberships)).collect()
    }
}
