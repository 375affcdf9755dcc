//! Takes secrets out of the environment, so that no child inherits them.

use parking_lot::Mutex;
use std::ffi::OsString;
use std::{env, fs};

static TAKEN: Mutex<Vec<(String, OsString)>> = Mutex::new(Vec::new());

/// Returns a variable's value, and removes it from the environment. If the process has a second thread, removing it
/// would be unsound, so it stays.
pub fn take_variable(name: &str) -> Option<OsString> {
    let value = env::var_os(name)?;
    if fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1) {
        // SAFETY: this is the only thread, so none is reading the environment and none can start meanwhile.
        unsafe { env::remove_var(name) };
        TAKEN.lock().push((name.into(), value.clone()));
    }
    Some(value)
}

/// The variables that were removed. offlink passes them on when it starts itself again after a crash.
pub fn taken_variables() -> Vec<(String, OsString)> {
    TAKEN.lock().clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beside_another_thread_the_environment_is_left_alone() {
        let taken = std::thread::spawn(|| take_variable("PATH")).join().unwrap();
        assert!(taken.is_some() && taken == env::var_os("PATH"));
    }
}
