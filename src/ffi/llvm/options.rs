//! `-mllvm` options. LLVM keeps them in variables of the whole process, which all of its code reads without a lock.

use super::library::Llvm;
use anyhow::{Result, ensure};
use parking_lot::Mutex;
use std::ffi::CString;

struct OptionState {
    current: Vec<String>,
    readers: usize,
}

static STATE: Mutex<OptionState> = Mutex::new(OptionState { current: Vec::new(), readers: 0 });

/// While one of these exists, the options cannot change. Each context and target machine holds one, and we run no code
/// of LLVM's without a context or a machine.
pub(super) struct OptionReader(());

impl OptionReader {
    pub(super) fn new() -> OptionReader {
        STATE.lock().readers += 1;
        OptionReader(())
    }
}

impl Drop for OptionReader {
    fn drop(&mut self) {
        STATE.lock().readers -= 1;
    }
}

impl Llvm {
    pub fn has_options(&self, options: &[String]) -> bool {
        STATE.lock().current == options
    }

    /// Replaces the options. Fails while any thread has a context or a target machine.
    pub fn set_options(&self, options: &[String]) -> Result<()> {
        let mut state = STATE.lock();
        if state.current == options {
            return Ok(());
        }
        ensure!(state.readers == 0, "LLVM's options cannot change while it is in use");
        let words = ["offlink"].into_iter().chain(options.iter().map(String::as_str));
        let words = words.map(CString::new).collect::<Result<Vec<_>, _>>()?.leak();
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        // SAFETY: there is no reader, and the lock keeps new ones out. The words are NUL-terminated, and leaked
        // because options may keep pointing at them.
        unsafe {
            if !state.current.is_empty() {
                (self.reset_options)();
            }
            if !options.is_empty() {
                self.api.LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr());
            }
        }
        state.current = options.to_vec();
        Ok(())
    }
}
