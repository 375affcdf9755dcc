//! What compiling a part will take, going by its cost. `docs/internals/scheduling.md` has the measurements.

use std::time::Duration;

const MICROSECONDS_PER_COST: u64 = 150;
const LEAST_MEMORY: u64 = 32 << 20;
const BYTES_PER_COST: u64 = 4 << 10;
/// LLVM and ptxas hold a large variable's contents many times over.
const COPIES_OF_CONTENTS: u64 = 12;

/// On one core.
pub fn time(cost: u64) -> Duration {
    Duration::from_micros(cost * MICROSECONDS_PER_COST)
}

/// The most bytes held at once. `contents` is the size of the large variable that the part holds.
pub fn memory(cost: u64, contents: usize) -> u64 {
    LEAST_MEMORY + cost * BYTES_PER_COST + contents as u64 * COPIES_OF_CONTENTS
}
