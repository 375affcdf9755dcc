//! Links with a script in front of ptxas, which holds each part's compile until the test lets it go.

use crate::common::Target;
use crate::program::{Program, Report, wait_until};
use assert_cmd::Command;
use std::fs::{self, File};
use std::process::{self, Child, ExitStatus};
use std::thread;
use std::time::Duration;

/// Appends the process id of its parent, offlink, to `started`. It then waits for a file: `go` lets all compiles run,
/// `go.PID` those of one process, `once.PID` a single one, and `fail` makes them fail. For `--version` it also prints
/// `PTXAS_EDITION`, so that a test can make it pass for another ptxas.
const GATE: &str = r#"case "$*" in *.part*.ptx*)
  echo $PPID >> started
  until [ -e go ] || [ -e "go.$PPID" ] || rm "once.$PPID" 2>/dev/null; do
    [ -e fail ] || [ ! -e started ] && exit 1
    sleep 0.05
  done
esac
[ "$1" = --version ] && echo "$PTXAS_EDITION""#;

pub struct Build(pub Program);

impl Build {
    pub fn new() -> Build {
        let program = Program::new(Target::SM_80);
        program.write_toolkit(&format!("{GATE}\nexec \"$ptxas\" \"$@\""));
        let build = Build(program);
        build.reset();
        build
    }

    pub fn reset(&self) {
        self.0.forget();
        self.0.write("started", "");
        ["go", "fail"].iter().for_each(|name| drop(fs::remove_file(self.0.join(name))));
    }

    pub fn link(&self, output: &str, flags: &str) -> Command {
        let mut link = self.0.link_to(output);
        link.arg(format!("-Wl,--cuda-path=cuda,{flags}"));
        link
    }

    pub fn start(&self, output: &'static str, command: &Command) -> Running<'_> {
        let mut plain = process::Command::new(command.get_program());
        plain.args(command.get_args()).current_dir(self.0.path());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => plain.env(name, value),
                None => plain.env_remove(name),
            };
        }
        let messages = File::create(self.0.join(format!("{output}.log"))).unwrap();
        Running { program: &self.0, output, child: plain.stderr(messages).spawn().unwrap() }
    }

    /// The process of each compile that has reached the gate.
    pub fn started(&self) -> Vec<String> {
        String::from_utf8(self.0.read("started")).unwrap().lines().map(String::from).collect()
    }

    /// Asserts that exactly this many compiles reach the gate.
    #[track_caller]
    pub fn settles_at(&self, compiles: usize) {
        wait_until(|| self.started().len() >= compiles);
        // Time for one more to show up, if the link has wrongly begun it.
        thread::sleep(Duration::from_millis(400));
        assert_eq!(self.started().len(), compiles);
    }

    pub fn signal(&self, signal: &str, process: &str) {
        self.0.run_tool("kill", &[signal, process]);
    }
}

pub struct Running<'a> {
    program: &'a Program,
    output: &'static str,
    pub child: Child,
}

impl Running<'_> {
    pub fn ends(&mut self) -> ExitStatus {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    pub fn succeeds(mut self) -> Report {
        let status = self.ends();
        let messages = String::from_utf8(self.program.read(&format!("{}.log", self.output))).unwrap();
        assert!(status.success(), "{messages}");
        self.program.report(self.output, messages)
    }
}

/// Continues a stopped process when dropped, so that a failed test leaves none stopped.
pub struct Resume<'a>(pub &'a Build, pub &'a str);

impl Drop for Resume<'_> {
    fn drop(&mut self) {
        let _ = self.0.0.tool("kill").args(["-CONT", self.1]).output();
    }
}
