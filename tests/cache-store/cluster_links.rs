//! Starts links with `--cluster`, follows their jobs, and checks what they leave.

use crate::gated::{Build, Running};
use crate::program::{Report, wait_until};
use assert_cmd::Command;
use std::fs;

impl Build {
    /// A link with one thread, which starts one cluster job at a time, without delay. `flags` override these settings.
    pub fn cluster_link(&self, output: &str, submit: &str, flags: &str) -> Command {
        let own = "--threads=1,--cluster-folder=shared,--cluster-jobs=1,--cluster-after=0";
        let mut link = self.link(output, format!("{own},{flags}").trim_end_matches(','));
        link.args(["-Xlinker", &format!("--cluster={submit}")]);
        link
    }

    /// The cluster command notes its process in `jobs`, and then runs `script`.
    pub fn write_cluster_command(&self, script: &str) {
        self.reset();
        self.0.write("jobs", "");
        self.0.write_script("launch", &format!("echo $$ >> jobs\n{script}"));
    }

    pub fn start_through(&self, script: &str, flags: &str) -> Running<'_> {
        self.write_cluster_command(script);
        self.start("app", &self.cluster_link("app", "./launch", flags))
    }

    pub fn jobs(&self) -> Vec<String> {
        String::from_utf8(self.0.read("jobs")).unwrap().lines().map(String::from).collect()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.0.read("app.log")).into()
    }

    /// Opens the gate, waits for the link, and checks that it left nothing behind.
    pub fn finish(&self, link: Running) -> Report {
        self.0.write("go", "");
        let report = link.succeeds();
        self.assert_nothing_is_left();
        report
    }

    pub fn assert_nothing_is_left(&self) {
        assert_eq!(fs::read_dir(self.0.join("shared")).into_iter().flatten().count(), 0);
        let runs = |job: &String| fs::read(format!("/proc/{job}/cmdline")).is_ok_and(|words| !words.is_empty());
        wait_until(|| !self.0.join("jobs").exists() || !self.jobs().iter().any(runs));
    }
}

impl Report {
    #[track_caller]
    pub fn has_from_cluster(self, parts_and_jobs: &str) -> Report {
        assert!(self.0.contains(&format!("the cluster compiled {parts_and_jobs}\n")), "{}", self.0);
        self
    }
}
