//! Checks one compiler, and the tools and libraries of its installation that links need.

use super::check::{Check, apt_install};
use super::child::ask_offlink;
use super::machine;
use crate::cli::{Line, names};
use crate::launcher::{LIST_STEPS, Listing, on_path};
use crate::report::print_json;
use crate::session::{output_of, quote};
use crate::toolchain::{
    Banner, Installation, OLDEST_LLVM, RELEASE_FOR_OLD_CUBINS, Toolchain, ocml_places, openmp_packages,
};
use anyhow::{Context, Result};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const NEWEST_LLVM: u32 = 22;

pub struct Compiler {
    pub program: PathBuf,
    pub is_fortran: bool,
    pub major: u32,
    pub installation: Installation,
    version: String,
}

pub fn install_newest() -> String {
    apt_install(format_args!(
        "clang-{NEWEST_LLVM} clang-tools-{NEWEST_LLVM} lld-{NEWEST_LLVM} {}",
        openmp_packages(NEWEST_LLVM)
    ))
}

/// The compilers on `PATH`: each once, under the first of its names.
pub fn on_path() -> Vec<PathBuf> {
    let names =
        on_path::programs(on_path::is_compiler).into_keys().filter(|name| !name.to_string_lossy().contains("++"));
    let mut programs = BTreeSet::new();
    // Launchers such as ccache are one file under many names, so compilers are told apart by what they say.
    let is_new = |name: &PathBuf| programs.insert(output_of(Command::new(name).arg("--version")).ok());
    names.map(PathBuf::from).filter(is_new).collect()
}

impl Compiler {
    pub fn identify(program: &Path) -> Result<Compiler> {
        let program = PathBuf::from(on_path::real_command(program.as_os_str(), &[])?.get_program());
        let text = output_of(Command::new(&program).arg("--version"))?;
        let Banner { version, major, is_fortran, prefix } = Banner::parse(&text)
            .filter(|banner| banner.prefix.is_some())
            .with_context(|| format!("it is not a clang or a flang: {}", text.lines().next().unwrap_or_default()))?;
        Ok(Compiler { program, is_fortran, major, installation: Installation { prefix, major: Some(major) }, version })
    }

    pub fn checks(&self) -> Vec<Check> {
        let (major, prefix) = (self.major, self.installation.prefix.as_deref());
        let install_amds = self.installation.rocm().and_then(|rocm| rocm.install_command());
        let library = match ask_offlink(&["find-libllvm"], prefix) {
            // AMD builds its compiler between LLVM's releases, so the release of the same number may not read its
            // bitcode.
            Ok(found)
                if install_amds.is_some()
                    && found["borrowed"] == true
                    && !found["file"].to_string().contains("rocmllvm") =>
            {
                Check::lack(
                    "libLLVM",
                    format_args!("{} is not AMD's, and may not suit its bitcode", found["file"]),
                    install_amds,
                )
            }
            Ok(found) => {
                let borrowed = " (not the compiler's own, so its opt and clang compile the parts)";
                let remark = if found["borrowed"] == true { borrowed } else { "" };
                Check::found("libLLVM", format_args!("{}{remark}", found["file"].as_str().unwrap_or_default()))
            }
            Err(error) => {
                let fix = match install_amds {
                    _ if major < OLDEST_LLVM => install_newest(),
                    Some(command) => command,
                    None => apt_install(format_args!("libllvm{major}")),
                };
                Check::lack(
                    "libLLVM",
                    format_args!("the stock tools will do its links, since offlink has no libLLVM for it: {error}"),
                    Some(fix),
                )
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
            tool(names::WRAPPER, "clang-tools", "links that offlink would hand over to it will fail"),
            self.rocm_libraries(),
        ];
        let cuda = machine::cuda_release("ptxas").and_then(|release| release.split('.').next()?.parse::<u32>().ok());
        if major == RELEASE_FOR_OLD_CUBINS && cuda >= Some(13) {
            let detail = "libomptarget 19 rejects the images of CUDA 13: use CUDA 12, or a newer clang";
            checks.push(Check::lack("CUDA release", detail, Some(install_newest())));
        }
        checks
    }

    /// The flag that names the device libraries which offlink has found.
    pub fn rocm_libraries_flag(&self) -> Option<String> {
        let ocml = machine::first_file(ocml_places(&self.installation))?;
        Some(format!("--rocm-device-lib-path={}", ocml.parent()?.display()))
    }

    /// Asks the compiler whether it can use ROCm's device libraries. It looks in other places than offlink does, and
    /// needs more of their files.
    fn rocm_libraries(&self) -> Check {
        const NAME: &str = "ROCm libraries";
        let takes = |flag: Option<&String>| {
            let mut driver = Command::new(&self.program);
            driver.args(["-fopenmp", "--offload-arch=gfx90a", "-c", if self.is_fortran { "-xf95" } else { "-xc" }]);
            driver.args(["/dev/null", LIST_STEPS]).args(flag);
            Listing::of(driver).is_some_and(|listing| !listing.lacks_rocm_libraries())
        };
        let openmp = "OpenMP compiles only with -nogpulib, which `offlink run` adds";
        match self.rocm_libraries_flag() {
            _ if takes(None) => Check::found(NAME, "it finds them by itself"),
            Some(flag) if takes(Some(&flag)) => Check::found(NAME, format_args!("it needs {}", quote(&flag))),
            Some(_) => {
                let fix = "micromamba create -p ~/rocm -c conda-forge rocm-device-libs && \
                           export HIP_DEVICE_LIB_PATH=~/rocm/lib/amdgcn/bitcode";
                let detail = format!("too old for it: HIP needs the flags of offlink's HIP guide, and {openmp}");
                Check::lack(NAME, detail, Some(fix.into()))
            }
            None => Check::lack(
                NAME,
                format_args!("not found: HIP does not compile, and {openmp}"),
                Some(apt_install("rocm-device-libs")),
            ),
        }
    }
}

/// `offlink find-libllvm`: prints which libLLVM a link would load. It runs in a process of its own for each compiler,
/// since a process can hold only one libLLVM.
pub fn print_library() -> Result<()> {
    let toolchain = Toolchain::load(None, &Line::default())?;
    let file = toolchain.llvm.file().map(|file| file.canonicalize().unwrap_or(file.into()).display().to_string());
    print_json(&json!({ "file": file, "borrowed": toolchain.is_borrowed }))
}
