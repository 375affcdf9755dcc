//! The limits of control groups, with which batch systems, containers and systemd confine their users.

use super::limit::{Limit, Supply};
use super::proc::number_after;
use std::fs;
use std::path::Path;

/// Version 1 writes "no limit" as a number near 2^63.
const NO_LIMIT: u64 = 1 << 62;

/// The limits of each group in `memberships`, which is the text of `/proc/self/cgroup`, and of the groups above it.
pub fn limits(mounts: &Path, memberships: &str) -> Vec<Limit> {
    let mut limits = Vec::new();
    for line in memberships.lines() {
        let Some((controller @ ("" | "memory" | "pids"), group)) =
            line.split_once(':').and_then(|(_, rest)| rest.split_once(":/"))
        else {
            continue;
        };
        for group in Path::new(group).ancestors() {
            let folder = mounts.join(controller).join(group);
            let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
            let number = |name| read(name).trim().parse().ok().filter(|&number: &u64| number < NO_LIMIT);
            // The kernel drops cached files when memory runs short, so they do not count as used.
            let memory = |file, name, key| {
                Some(Limit::new(Supply::Memory, name, number(file)?, number_after(key, &read("memory.stat"))?))
            };
            let tasks = || {
                Some(Limit::new(Supply::Tasks, "the cgroup's pids.max", number("pids.max")?, number("pids.current")?))
            };
            limits.extend(match controller {
                "memory" => {
                    [memory("memory.limit_in_bytes", "the cgroup's memory.limit_in_bytes", "total_rss"), None, None]
                }
                "pids" => [None, None, tasks()],
                _ => [
                    memory("memory.max", "the cgroup's memory.max", "anon"),
                    // The kernel does not kill a group that exceeds this one, but slows it severely.
                    memory("memory.high", "the cgroup's memory.high", "anon"),
                    tasks(),
                ],
            });
        }
    }
    limits.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(memberships: &str, files: &[(&str, &str)]) -> Vec<(Supply, u64, u64)> {
        let mounts = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mounts.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        limits(mounts.path(), memberships).iter().map(|limit| (limit.supply, limit.size, limit.free)).collect()
    }

    #[test]
    fn version_2_counts_the_groups_above_and_not_cached_files() {
        let files = [
            ("user/session/pids.max", "max\n"),
            ("user/session/memory.max", "1000\n"),
            ("user/session/memory.stat", "anon_thp 7\nanon 300\nfile 650\n"),
            ("user/session/memory.high", "900\n"),
            ("user/pids.max", "50\n"),
            ("user/pids.current", "8\n"),
        ];
        assert_eq!(
            found("0::/user/session\n", &files),
            [(Supply::Memory, 1000, 700), (Supply::Memory, 900, 600), (Supply::Tasks, 50, 42)]
        );
    }

    #[test]
    fn version_1_in_a_container_has_its_group_at_the_top() {
        let files = [
            ("memory/job/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/job/memory.stat", "total_rss 1\n"),
            ("memory/memory.limit_in_bytes", "1000\n"),
            ("memory/memory.stat", "rss 1\ntotal_rss 100\n"),
            ("pids/pids.max", "20\n"),
            ("pids/pids.current", "25\n"),
        ];
        let memberships = "5:cpu,cpuacct:/job\n4:memory:/job\n3:pids:/docker/abc\n0::/\n";
        assert_eq!(found(memberships, &files), [(Supply::Memory, 1000, 900), (Supply::Tasks, 20, 0)]);
    }
}
