//! The host linker: which one it is, how it behaves, and the final command.

use crate::cli::{self, Mode, Options, Topic};
use crate::format::offload_binary::Language;
use crate::format::script::{self, Command as ScriptCommand};
use crate::input::{Inputs, Line, Search};
use crate::select::{Selection, Vendor};
use crate::session::{Session, diagnostics};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result, bail};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct HostLinker {
    pub path: PathBuf,
    family: Family,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Gnu,
    Gold,
    Lld,
    Mold,
}

/// Which archive members a linker considers for an undefined symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemberOrder {
    /// Those of the current archive or group, and of later ones.
    Forward,
    /// Those of earlier archives too.
    Remembering,
    /// Any, unless a plain object anywhere on the line defines it.
    ObjectsFirst,
}

impl HostLinker {
    pub fn find(options: &Options) -> Result<HostLinker> {
        let real_of = |mode| Path::new(if let Some(Mode::Ld { real }) = mode { real } else { "ld" });
        let name = match &options.linker_path {
            Some(path) if !cli::is_offlink(path) => path,
            // `-B` and `-fuse-ld` together name us as our own host linker.
            Some(path) => real_of(path.file_name().and_then(cli::mode_of_name)),
            None => real_of(Some(options.mode)),
        };
        let path = which::which_all(name).ok().and_then(|mut found| found.find(|path| !cli::is_offlink(path)));
        let path = path.with_context(|| {
            format!("cannot find the host linker {}: install it, or name one with --linker-path", name.display())
        })?;
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let real = real.file_name().unwrap_or_default().to_string_lossy();
        let families = [("lld", Family::Lld), ("mold", Family::Mold), ("gold", Family::Gold)];
        let family = families.iter().find(|(name, _)| real.contains(name)).map_or(Family::Gnu, |found| found.1);
        Ok(HostLinker { path, family })
    }

    pub fn member_order(&self) -> MemberOrder {
        match self.family {
            Family::Gnu | Family::Gold => MemberOrder::Forward,
            Family::Lld => MemberOrder::Remembering,
            Family::Mold => MemberOrder::ObjectsFirst,
        }
    }

    /// The folders that the linker searches after those of `-L`. GNU ld prints them with its built-in script.
    pub fn default_folders(&self) -> Vec<OsString> {
        match self.family {
            Family::Gnu => {
                let printed =
                    Command::new(&self.path).arg("--verbose").output().map(|output| output.stdout).unwrap_or_default();
                let folders =
                    script::parse(&printed).unwrap_or_default().into_iter().flat_map(|command| match command {
                        ScriptCommand::SearchDir(folders) => folders,
                        _ => Vec::new(),
                    });
                folders.map(|folder| OsStr::from_bytes(folder).to_owned()).collect()
            }
            Family::Gold => vec!["=/lib".into(), "=/usr/lib".into()],
            Family::Lld | Family::Mold => Vec::new(),
        }
    }

    pub fn describe(&self, topic: Topic) -> Result<()> {
        let error = Command::new(&self.path).arg(if topic == Topic::Help { "--help" } else { "--version" }).exec();
        Err(error).with_context(|| format!("cannot run {}", self.path.display()))
    }

    /// Links a line that needs nothing from us.
    pub fn take_over(&self, session: &Session) -> Result<()> {
        let mut command = Command::new(&self.path);
        command.args(&session.options.host_arguments).args(self.thread_argument(session.options));
        session.hand_over(command)
    }

    /// Links the line together with the objects that register its device images.
    pub fn link(&self, session: &Session, line: &Line, registration: &[PathBuf], runtime: &[OsString]) -> Result<()> {
        let options = session.options;
        let (before, after) = options.host_arguments.split_at(line.after_output);
        let mut command = Command::new(&self.path);
        let runtime = if line.is_relocatable() { &[] } else { runtime };
        command.args(before).args(registration).args(runtime).args(after).args(self.thread_argument(options));
        // Only `__start_` and `__stop_` symbols refer to the offload entries, and lld does not count those.
        if line.collects_garbage && self.family == Family::Lld {
            command.args(["-z", "nostart-stop-gc"]);
        }
        session.run_program(command)
    }

    /// `--threads=N` is also the spelling of lld and mold.
    fn thread_argument(&self, options: &Options) -> Option<String> {
        options
            .threads
            .filter(|_| matches!(self.family, Family::Lld | Family::Mold))
            .map(|count| format!("--threads={count}"))
    }
}

/// The OpenMP libraries that a compiler leaves out when it does not know that the link offloads.
/// They come first, so that gcc's libgomp does not answer for libomp.
pub fn runtime_arguments(
    options: &Options,
    toolchain: &Toolchain,
    line: &Line,
    inputs: &Inputs,
    selection: &Selection,
) -> Result<Vec<OsString>> {
    let is_needed = if line.is_relocatable() {
        // The output takes no libraries, but a CPU's image does.
        selection.groups.iter().any(|group| group.target.vendor() == Some(Vendor::Cpu))
    } else {
        options.mode != Mode::Wrapper && selection.languages().contains(&Language::OpenMp)
    };
    if !is_needed {
        return Ok(Vec::new());
    }
    let has_openmp = inputs.has_library("libomp") || inputs.has_library("libiomp5");
    let lacking = [("omp", has_openmp), ("omptarget", inputs.has_library("libomptarget"))];
    let mut search = Search::new(line);
    let own_folders = search.folders.len();
    search.folders.extend(toolchain.library_folders());
    let mut arguments = Vec::<OsString>::new();
    for (name, _) in lacking.into_iter().filter(|(_, is_there)| !is_there) {
        let Some(library) = search.library(name.as_ref(), false) else {
            let (major, places) = (toolchain.llvm.major, diagnostics::places(&search.folders));
            bail!(
                "cannot find lib{name}.so: {}, or name its folder with -L. Looked in:{places}",
                crate::toolchain::openmp_advice(major)
            );
        };
        if let Some(folder) =
            library.parent().filter(|folder| !search.folders[..own_folders].iter().any(|own| own == folder))
        {
            arguments.extend(["-rpath".into(), folder.into()]);
        }
        arguments.extend(["--push-state".into(), "--no-as-needed".into(), library.into(), "--pop-state".into()]);
    }
    Ok(arguments)
}
