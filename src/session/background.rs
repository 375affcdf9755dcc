//! A child that runs beside the link, and is talked to through pipes.

use super::cleanup;
use crate::ffi::signals;
use anyhow::{Context, Result};
use std::io::{self, PipeReader};
use std::mem;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};

/// The child is ended when this is dropped, or when the link is interrupted.
///
/// It has a process group of its own, for two reasons. Ending the group also ends whatever a script has started. And
/// `srun` does not get the terminal's Ctrl-C, which it answers with a status report instead of ending.
pub struct Background {
    child: Child,
    is_ended: bool,
}

impl Background {
    /// Also returns the child's standard input, and one pipe that carries its standard output and error.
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
        // End the rest of its group now, before the group's id can be reused.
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
