//! Starts a link's threads.

use super::room::Room;
use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::thread;

/// If no thread can be started, the calling thread becomes the pool's only one.
pub(super) fn start(threads: usize, room: &Room) -> Result<ThreadPool> {
    let own = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().context("cannot start a thread");
    try_start(threads, room).map_or_else(own, Ok)
}

/// Starts `threads` threads, or fewer if the system refuses, since `Room` cannot see every limit. None if not even one
/// starts.
pub(super) fn try_start(mut threads: usize, room: &Room) -> Option<ThreadPool> {
    while threads > 0 && !room.has_no_spare_task() {
        let mut started = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
            started.push(thread::Builder::new().stack_size(room.stack_bytes(threads)).spawn(|| worker.run())?);
            Ok(())
        });
        if let Ok(pool) = builder.build() {
            return Some(pool);
        }
        // Try again with a quarter of the number that started, which leaves room for the tools' processes.
        threads = started.len() / 4;
        started.into_iter().for_each(|thread| _ = thread.join());
    }
    None
}
