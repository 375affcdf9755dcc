//! Finds the folder into which one release of LLVM is installed, and the programs and libraries in it.

use super::caller;
use super::rocm::Rocm;
use super::variables::PREFIX_VARIABLE;
use crate::cli::names::{self, LLD, WRAPPER};
use crate::cli::{Line, path_in};
use crate::report::diagnostics;
use crate::session::output_of;
use anyhow::{Result, anyhow};
use object::read::elf::ElfFile64;
use object::{Endianness, elf};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Installation {
    /// Holds `bin` and `lib`.
    pub prefix: Option<PathBuf>,
    pub major: Option<u32>,
}

impl Installation {
    /// Looks at the user's choice, the compiler that called us, the line's `-L` folders, and `PATH`.
    pub fn find(major: Option<u32>, line: &Line) -> Installation {
        if let Some(prefix) = path_in(PREFIX_VARIABLE) {
            return Installation { major: major.or_else(|| majors(&prefix).max()), prefix: Some(prefix) };
        }
        let prefix_of = |program: PathBuf| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned());
        let on_path = |name: String| which::which_all(name).into_iter().flatten();
        let beside_libraries = line.library_folders.iter().map(|folder| Path::new(folder).join("../bin/clang"));
        let versioned = major.into_iter().flat_map(|major| on_path(format!("clang-{major}")));
        let programs =
            caller::program().into_iter().chain(beside_libraries).chain(versioned).chain(on_path("clang".into()));
        let as_called = line.keeps_prefixes.then(caller::prefix_as_called).flatten();
        let found = as_called
            .into_iter()
            .chain(programs.filter_map(prefix_of))
            .filter(|prefix| prefix.join("bin/clang").is_file())
            .find_map(|prefix| {
                let own = majors(&prefix).filter(|&own| major.is_none_or(|wanted| wanted == own)).max()?;
                Some(Installation { prefix: Some(prefix), major: Some(own) })
            });
        found.unwrap_or(Installation { prefix: None, major })
    }

    /// Where clang's own libLLVM may be, best first.
    pub(super) fn libllvm_places(&self, major: u32) -> Vec<PathBuf> {
        let (mut folders, mut names) =
            self.prefix.as_ref().and_then(|prefix| needs_of(&prefix.join("bin/clang"))).unwrap_or_default();
        names.retain(|name| name.starts_with("libLLVM") && name.contains(&major.to_string()));
        names.extend([format!("libLLVM.so.{major}.1"), format!("libLLVM.so.{major}.0"), format!("libLLVM-{major}.so")]);
        folders.extend(self.prefix.iter().flat_map(|prefix| [prefix.join("lib"), prefix.join("lib64")]));
        let places = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        // A bare name is for the system's folders.
        places.chain(self.rocm().and_then(|rocm| rocm.library())).chain(names.iter().map(PathBuf::from)).collect()
    }

    pub fn rocm(&self) -> Option<Rocm> {
        Rocm::around(self.prefix.as_ref()?)
    }

    /// Whether this libLLVM belongs to another installation. Vendors change LLVM and link it into clang, so they
    /// have no libLLVM of their own.
    pub(super) fn borrows(&self, library: &Path) -> bool {
        let Some(prefix) = &self.prefix else { return false };
        let needs = needs_of(&prefix.join("bin/clang")).unwrap_or_default().1;
        !library.starts_with(prefix) && !needs.iter().any(|name| name.starts_with("libLLVM"))
    }

    /// The wrapper that the calling compiler would have run, or else this installation's.
    pub fn stock_wrapper(&self) -> Result<PathBuf> {
        let beside = caller::compiler()
            .map(|driver| driver.with_file_name(WRAPPER))
            .filter(|path| path.is_file() && !names::is_offlink(path));
        beside.map_or_else(|| self.program(WRAPPER, "clang-tools"), Ok)
    }

    /// The list of what `-mllvm` takes.
    pub fn llvm_options(&self) -> Result<String> {
        output_of(Command::new(self.program("clang", "clang")?).args(["-cc1", "-mllvm", "--help"]))
    }

    /// The lld that the calling compiler would have run.
    pub fn real_lld(&self) -> Result<PathBuf> {
        let list = env::var_os("COMPILER_PATH").unwrap_or_default();
        let folders = env::split_paths(&list).filter(|folder| *folder != Path::new(""));
        let places =
            folders.map(|folder| folder.join(LLD)).chain(caller::compiler().map(|own| own.with_file_name(LLD)));
        places.into_iter().find_map(names::find_real).map_or_else(|| self.program(LLD, LLD), Ok)
    }

    /// A program of this installation. Unlike `program`, it does not look on `PATH`.
    pub fn own_program(&self, name: &str) -> Option<PathBuf> {
        names::find_real(self.prefix.as_ref()?.join("bin").join(name))
    }

    /// Finds one of LLVM's programs, which Debian has in `<package>-<major>`.
    pub fn program(&self, name: &str, package: &str) -> Result<PathBuf> {
        let suffix = self.major.map(|major| format!("-{major}")).unwrap_or_default();
        let beside = self.prefix.iter().map(|prefix| prefix.join("bin").join(name));
        let places: Vec<_> = beside.chain([format!("{name}{suffix}").into(), name.into()]).collect();
        places.iter().find_map(names::find_real).ok_or_else(|| {
            let places = diagnostics::places(&places);
            anyhow!("cannot find {name}: install it (Debian: {package}{suffix}). Looked for, on PATH too:{places}")
        })
    }
}

/// The releases whose resource folders a prefix holds.
fn majors(prefix: &Path) -> impl Iterator<Item = u32> + use<> {
    let entries = ["lib/clang", "lib64/clang"].map(|folder| fs::read_dir(prefix.join(folder)));
    entries.into_iter().flatten().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// A program's run paths, and the libraries that it needs.
fn needs_of(program: &Path) -> Option<(Vec<PathBuf>, Vec<String>)> {
    let program = program.canonicalize().ok()?;
    let bytes = crate::ffi::map_file(&fs::File::open(&program).ok()?).ok()?;
    let table = ElfFile64::<Endianness>::parse(bytes).ok()?.elf_dynamic_table().ok()?;
    let strings = |tag| table.iter().filter(move |entry| entry.tag == tag).filter_map(|entry| table.string(entry).ok());
    let origin = program.parent()?;
    let expand = |path: &[u8]| match path.strip_prefix(b"$ORIGIN") {
        Some(rest) => origin.join(OsStr::from_bytes(rest.strip_prefix(b"/").unwrap_or(rest))),
        None => OsStr::from_bytes(path).into(),
    };
    let paths = strings(elf::DT_RUNPATH).chain(strings(elf::DT_RPATH));
    let folders = paths.flat_map(|paths| paths.split(|&byte| byte == b':')).map(expand).collect();
    Some((folders, strings(elf::DT_NEEDED).map(|name| String::from_utf8_lossy(name).into()).collect()))
}
