//! Gathers the results of parallel work.

use anyhow::Result;

/// Fails with the first error in the order of the inputs, which threads do not change.
pub fn in_order<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    results.into_iter().collect()
}
