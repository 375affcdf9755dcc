//! A child that runs beside the link, and is talked to through pipes.

use super::cleanup;
use crate::ffi::signals;
use anyhow::{Context, Result};
use std::io::{self, PipeReader};
use std::mem;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};

/// It is ended when this is dropped, or the link is interrupted.
///
/// It has a process group of its own. So a script is ended with all that it has started, and `srun` is spared the
/// terminal's Ctrl-C, which it takes for a question.
pub struct Background {
    child: Child,
    is_ended: bool,
}

impl Background {
    /// Also returns its input, and both its outputs in one.
    pub fn start(mut command: Command) -> Result<(Background, ChildStdin, PipeReader)> {
        let (output, writer) = io::pipe()?;
        command.process_group(0).stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        let mut leftovers = cleanup::leftovers();
        let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        leftovers.groups.push(child.id());
        let input = child.stdin.take().expect("a pipe was asked for");
        Ok((Background { child, is_ended: false }, input, output))
    }

    /// None while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().ok()??;
        // What it has left running goes now, before another group can get its number.
        self.terminate();
        Some(status)
    }

    pub fn terminate(&mut self) {
        if !mem::replace(&mut self.is_ended, true) {
            cleanup::leftovers().groups.retain(|&other| other != self.child.id());
            signals::terminate_group(self.child.id());
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.terminate();
    }
}
