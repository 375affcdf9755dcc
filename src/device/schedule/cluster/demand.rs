//! Whether another job is worth asking the cluster for.

use std::time::Duration;

/// The parts that are ready to be compiled, and that nobody has taken.
#[derive(Default)]
pub struct Backlog {
    pub parts: usize,
    /// The estimated time to compile them all on one core.
    pub time: Duration,
}

pub struct Workforce {
    /// The cores of this machine and of the cluster's running jobs.
    pub cores: usize,
    /// Jobs that have not started. Their size is not known.
    pub pending: usize,
}

impl Backlog {
    /// Whether to start another job. Each pending job is assumed to take at least one part, and `patience` of the wait.
    pub fn calls_for_a_job(&self, workforce: &Workforce, patience: Duration) -> bool {
        let wait = self.time.div_f64(workforce.cores.max(1) as f64);
        self.parts > workforce.pending && wait >= patience.saturating_mul(workforce.pending as u32 + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jobs(parts: usize, seconds: u64, cores: usize, patience: u64) -> usize {
        let (backlog, patience) =
            (Backlog { parts, time: Duration::from_secs(seconds) }, Duration::from_secs(patience));
        (0..).take_while(|&pending| backlog.calls_for_a_job(&Workforce { cores, pending }, patience)).count()
    }

    #[test]
    fn jobs_follow_the_wait_and_never_outnumber_the_parts() {
        assert_eq!([jobs(100, 39, 4, 10), jobs(100, 40, 4, 10), jobs(100, 130, 4, 10)], [0, 1, 3]);
        assert_eq!([jobs(100, 130, 68, 10), jobs(2, 9000, 4, 10), jobs(0, 0, 4, 0)], [0, 2, 0]);
    }
}
