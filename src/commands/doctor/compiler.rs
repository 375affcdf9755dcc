//! A compiler, and the parts of its installation that links need.

use super::{Check, apt_install, machine, own_report};
use crate::cli::Line;
use crate::report::print_json;
use crate::session::output_of;
use crate::toolchain::{Installation, OLDEST_LLVM, Toolchain, openmp_packages};
use anyhow::{Context, Result};
use regex::Regex;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const NEWEST_LLVM: u32 = 22;

pub struct Compiler {
    pub program: PathBuf,
    pub is_fortran: bool,
    pub major: u32,
    pub installation: Installation,
    version: String,
}

pub fn install_newest() -> String {
    apt_install(format_args!("clang-{NEWEST_LLVM} lld-{NEWEST_LLVM} {}", openmp_packages(NEWEST_LLVM)))
}

/// Each once, under its shortest name.
pub fn on_path() -> Vec<PathBuf> {
    let pattern = Regex::new(r"^(amd)?(clang|flang|flang-new)(-[0-9]+)?$").expect("a valid pattern");
    let (mut names, mut programs) = (BTreeSet::new(), BTreeSet::new());
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        names.extend(
            entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| pattern.is_match(name)),
        );
    }
    // Launchers such as ccache are one file under many names, so compilers are told apart by what they say.
    let is_new = |name: &PathBuf| programs.insert(output_of(Command::new(name).arg("--version")).ok());
    names.into_iter().map(PathBuf::from).filter(is_new).collect()
}

impl Compiler {
    pub fn identify(program: &Path) -> Result<Compiler> {
        let program = which::which(program).with_context(|| format!("cannot find {}", program.display()))?;
        let text = output_of(Command::new(&program).arg("--version"))?;
        let version = text.lines().next().unwrap_or_default().to_owned();
        let folder = text.lines().find_map(|line| line.strip_prefix("InstalledDir: "));
        let major = version.split_once(" version ").and_then(|(_, number)| number.split('.').next()?.parse().ok());
        let (major, folder) = major.zip(folder).with_context(|| format!("it is not a clang or a flang: {version}"))?;
        let installation = Installation { prefix: Path::new(folder).parent().map(Path::to_owned), major: Some(major) };
        Ok(Compiler { program, is_fortran: version.contains("flang"), major, installation, version })
    }

    pub fn checks(&self) -> Vec<Check> {
        let (major, prefix) = (self.major, self.installation.prefix.as_deref());
        let library = match own_report(&["find-libllvm"], prefix) {
            Ok(found) => {
                let remark = if found["borrowed"] == true { " (not the compiler's own)" } else { "" };
                Check::found("libLLVM", format_args!("{}{remark}", found["file"].as_str().unwrap_or_default()))
            }
            Err(error) => {
                let fix =
                    if major < OLDEST_LLVM { install_newest() } else { apt_install(format_args!("libllvm{major}")) };
                Check::lack("libLLVM", format_args!("clang-linker-wrapper will do its links: {error}"), Some(fix))
            }
        };
        let tool = |name, package, loss| {
            let path = self.installation.program(name, package).ok();
            Check::file(name, path, loss, apt_install(format_args!("{package}-{major}")))
        };
        let mut checks = vec![
            Check::found("compiler", format_args!("{}, {}", self.program.display(), self.version)),
            library,
            tool("ld.lld", "lld", "no links for AMD GPUs"),
            tool("clang-linker-wrapper", "clang-tools", "no way out for the links that offlink cannot do"),
        ];
        let cuda = machine::cuda_release("ptxas").and_then(|release| release.split('.').next()?.parse::<u32>().ok());
        if major == OLDEST_LLVM && cuda >= Some(13) {
            let detail = "libomptarget 19 rejects the images of CUDA 13: use CUDA 12, or a newer clang";
            checks.push(Check::lack("CUDA release", detail, Some(install_newest())));
        }
        checks
    }
}

/// Runs in a process of its own for each compiler, since a process can hold only one libLLVM.
pub fn print_library() -> Result<()> {
    let toolchain = Toolchain::load(None, &Line::default())?;
    let file = toolchain.llvm.file().map(|file| file.canonicalize().unwrap_or(file.into()).display().to_string());
    print_json(&json!({ "file": file, "borrowed": toolchain.is_borrowed }))
}
