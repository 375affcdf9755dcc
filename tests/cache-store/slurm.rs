//! `--cluster` through Debian's Slurm: one node on loopback, with a key and a configuration of its own.

use crate::common::{stdout_of, tool};
use crate::gated::{Build, Running};
use crate::program::{PARTS, wait_until};
use std::fs::{self, File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use tempfile::TempDir;

struct Slurm {
    daemons: Vec<Child>,
    folder: TempDir,
}

impl Slurm {
    fn start() -> Slurm {
        // Not under `target`, since a socket's path must be short.
        let mut slurm = Slurm { daemons: Vec::new(), folder: tempfile::tempdir().unwrap() };
        let folder = slurm.folder.path().display().to_string();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let user = stdout_of(tool("id", slurm.folder.path()).arg("-un")).trim().to_owned();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        // The node claims two cores, whatever the machine has.
        let configuration = format!(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}
            SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={folder}/munge
            StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\nMailProg=/bin/true
            SlurmctldPidFile={folder}/controller.pid\nSlurmdPidFile={folder}/node.pid
            ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nReturnToService=2
            SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides
            NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2
            PartitionName=open Nodes=node Default=YES\nPartitionName=closed Nodes=node State=DOWN\n"
        );
        fs::write(slurm.configuration(), configuration).unwrap();
        let key = format!("{folder}/key");
        tool("/usr/sbin/mungekey", slurm.folder.path()).args(["--create", "--keyfile", &key]).assert().success();
        let places = [("socket", "munge"), ("key-file", "key"), ("pid-file", "munge.pid"), ("seed-file", "seed")];
        let places = places.map(|(option, name)| format!("--{option}={folder}/{name}"));
        slurm.run("munged", &[&["--foreground"], &places.each_ref().map(String::as_str)[..]].concat());
        wait_until(|| slurm.folder.path().join("munge").exists());
        slurm.run("slurmctld", &["-D"]);
        slurm.run("slurmd", &["-D", "-N", "node"]);
        let state = || slurm.client("sinfo").args(["--noheader", "--partition=open", "--format=%t"]).output().unwrap();
        wait_until(|| state().stdout == b"idle\n");
        slurm
    }

    fn configuration(&self) -> PathBuf {
        self.folder.path().join("slurm.conf")
    }

    fn run(&mut self, daemon: &str, arguments: &[&str]) {
        let log = File::options().create(true).append(true).open(self.folder.path().join("log")).unwrap();
        let mut command = Command::new(format!("/usr/sbin/{daemon}"));
        command.args(arguments).env("SLURM_CONF", self.configuration()).stdout(log.try_clone().unwrap()).stderr(log);
        self.daemons.push(command.spawn().expect("Slurm is missing: run scripts/setup --wide"));
    }

    /// Keeps a command from any cluster or job that the tests themselves run in.
    fn confine(&self, mut command: assert_cmd::Command) -> assert_cmd::Command {
        let is_slurms = |name: &str| ["SLURM", "SRUN_", "SQUEUE_", "SCANCEL_"].iter().any(|own| name.starts_with(own));
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_slurms(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.env("SLURM_CONF", self.configuration());
        command
    }

    fn client(&self, name: &str) -> assert_cmd::Command {
        self.confine(tool(name, self.folder.path()))
    }

    /// The state of each job so far, the oldest first.
    fn jobs(&self) -> Vec<String> {
        let table = stdout_of(self.client("squeue").args(["--noheader", "--states=all", "--sort=i", "--format=%T"]));
        table.lines().map(String::from).collect()
    }

    fn link<'a>(&self, build: &'a Build, submit: &str) -> Running<'a> {
        build.reset();
        build.start("app", &self.confine(build.cluster_link("app", submit, "")))
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.path().join("log")).unwrap_or_default());
            let _ = self.client("scancel").arg("--partition=open").output();
        }
        self.daemons.iter_mut().rev().for_each(|daemon| drop(daemon.kill().and_then(|()| daemon.wait())));
    }
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn a_link_through_slurm_gives_the_local_bytes_even_if_a_job_is_killed() {
    let (slurm, build) = (Slurm::start(), Build::new());
    let link = slurm.link(&build, "srun --ntasks=2 --label");
    build.settles_at(PARTS);
    build.finish(link).has_from_cluster("2 parts in 1 job").is_quiet();
    wait_until(|| slurm.jobs() == ["COMPLETED"]);

    // The worker finishes one part and is killed in the next. Its successor finds no room.
    let link = slurm.link(&build, "srun --cpus-per-task=1");
    build.settles_at(2);
    let is_worker = |process: &&String| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{process}/cmdline")).unwrap()).contains("\0worker\0")
    };
    build.0.write(&format!("once.{}", build.started().iter().find(is_worker).unwrap()), "");
    build.settles_at(3);
    slurm.client("scontrol").args(["update", "PartitionName=open", "State=DOWN"]).assert().success();
    slurm.client("scancel").args(["--signal=KILL", "2"]).assert().success();
    wait_until(|| slurm.jobs().get(2).is_some_and(|state| state == "PENDING"));
    build.finish(link).has_from_cluster("1 part in 2 jobs").warns_once("srun ended early");
    wait_until(|| slurm.jobs()[2] == "CANCELLED");
    slurm.client("scontrol").args(["update", "PartitionName=open", "State=UP"]).assert().success();

    // An interrupt, while the job waits and while it runs.
    for (job, partition, state, compiles) in [(3, "closed", "PENDING", 1), (4, "open", "RUNNING", 2)] {
        let mut link = slurm.link(&build, &format!("srun --partition={partition}"));
        wait_until(|| slurm.jobs().get(job).is_some_and(|own| own == state) && build.started().len() == compiles);
        build.signal("-TERM", build.started().iter().find(|process| !is_worker(process)).unwrap());
        assert!(!link.ends().success());
        wait_until(|| ["CANCELLED", "COMPLETED", "FAILED"].contains(&&*slurm.jobs()[job]));
        build.assert_nothing_is_left();
    }
}
