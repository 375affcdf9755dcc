//! A link's own folder within the shared one, and the command that starts a worker on it.

use super::exchange::{self, TargetSetup, WorkerSetup};
use crate::device::codegen::Method;
use crate::device::environment::Environment;
use crate::device::fingerprint::SOURCE_HASH;
use crate::device::target_link::TargetLink;
use crate::session::cleanup::SharedFolder;
use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{self, Path};
use std::process::Command;

/// The name to start a worker under. offlink's behaviour depends on its name, and the link's may be
/// `clang-linker-wrapper`.
const PROGRAM: &str = "offlink";

pub struct Site {
    folder: SharedFolder,
    setup: String,
}

impl Site {
    pub fn prepare(environment: &Environment, links: &[TargetLink], methods: &[Method]) -> Result<Site> {
        let parent = path::absolute(environment.session.options.cluster.folder.as_deref().unwrap_or(".".as_ref()))?;
        let cannot = || format!("cannot write to {} (give --cluster-folder another folder)", parent.display());
        let folder = SharedFolder::create(&parent).with_context(cannot)?;
        symlink(env::current_exe()?, folder.path().join(PROGRAM)).with_context(cannot)?;
        let target = |(link, method): (&TargetLink, &Method)| TargetSetup {
            method: method.clone(),
            ptxas: link.ptxas.clone().map(Into::into),
            programs: link.tools.iter().flat_map(|tools| tools.programs()).map(Into::into).collect(),
        };
        let setup = WorkerSetup {
            current_folder: env::current_dir().unwrap_or_default().into(),
            libllvm: environment.toolchain.llvm.file().unwrap_or("".as_ref()).into(),
            targets: links.iter().zip(methods).map(target).collect(),
        };
        Ok(Site { setup: exchange::write(folder.path(), "setup", &setup)?, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, submit: &[OsString]) -> Command {
        let mut command = Command::new(&submit[0]);
        command.args(&submit[1..]).arg(self.folder().join(PROGRAM)).arg("worker").arg(self.folder());
        command.args([&self.setup, SOURCE_HASH]);
        command
    }
}
