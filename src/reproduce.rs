//! `--reproduce`: a tar file from which the link can be replayed on another machine.
//!
//! Each file lies at its own absolute path below `root`, which the replay takes for its sysroot. The replay runs in the
//! copy of the current folder, so only absolute paths have to change.

use crate::cli::ld_syntax::{self, Argument};
use crate::cli::{Line, Mode, Options, Source, names, response};
use crate::format::archive;
use crate::input::{self, Search};
use crate::session::{Session, cleanup, output_of, write_whole};
use crate::toolchain::HostLinker;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The host linker's options whose values are no paths at link time.
const VERBATIM: [&str; 6] = ["dynamic-linker", "I", "rpath", "soname", "h", "plugin"];
/// Flags of ours that the replay must not repeat, or that name this site's tools.
const LEFT_OUT: [&str; 4] = ["--reproduce=", "--cluster", "--cuda-path=", "--rocm-path="];

/// Runs before the link, so that one that fails or crashes is packed too.
pub fn pack(session: &Session, line: &Line, linker: &HostLinker) -> Result<()> {
    let options = session.options;
    let Some(path) = options.reproduce.as_ref().filter(|_| !options.dry_run) else { return Ok(()) };
    session.clean_up_on_signals()?;
    let pack = || {
        let mut replay = Replay { current: env::current_dir()?, files: BTreeMap::new(), folders: BTreeSet::new() };
        replay.add(".".as_ref());
        input::paths_of(line, linker).iter().chain(&device_libraries(options)).for_each(|file| replay.add(file));
        replay.add_startup_files();
        let arguments = replay.arguments(options, line, linker);
        write_whole(path, |file| replay.write(file, path.file_stem().unwrap_or_default().as_ref(), options, &arguments))
    };
    pack().with_context(|| format!("--reproduce: cannot write {}", path.display()))
}

/// The device libraries that `-Xoffload-linker -l` may name, for any target.
fn device_libraries(options: &Options) -> Vec<PathBuf> {
    let arguments = options.device_linker.for_all_triples();
    let line = Line::parse(&arguments);
    let mut libraries = Vec::new();
    for folder in Search::new(&line).folders {
        let search = Search::in_folders(vec![folder]);
        libraries.extend(line.inputs.iter().filter_map(|input| match input.source {
            Source::Library(name) => search.library(name, true),
            Source::File(_) | Source::Script(_) => None,
        }));
    }
    libraries
}

/// What goes into the tar file.
struct Replay {
    current: PathBuf,
    /// Each file's place below `root`, and its path here.
    files: BTreeMap<PathBuf, PathBuf>,
    folders: BTreeSet<PathBuf>,
}

impl Replay {
    /// Adds the file or folder, and each folder that the path goes through, since `a/../b` needs `a`.
    fn add(&mut self, path: &Path) {
        let mut place = PathBuf::new();
        for component in self.current.join(path).components() {
            self.folders.insert(place.clone());
            match component {
                Component::Normal(name) => place.push(name),
                Component::ParentDir => _ = place.pop(),
                _ => {}
            }
        }
        if path.is_file() {
            self.files.insert(place, path.to_owned());
        } else if path.is_dir() {
            self.folders.insert(place);
        }
    }

    /// clang needs these to link a CPU's image. It finds the sysroot's gcc by `crtbegin.o`.
    fn add_startup_files(&mut self) {
        let is_startup =
            |path: &&PathBuf| path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"crtbegin"));
        if let Some(known) = self.files.values().find(is_startup).cloned() {
            ["crtbegin.o", "crtbeginS.o", "crtendS.o"].iter().for_each(|name| self.add(&known.with_file_name(name)));
        }
    }

    /// A path as the replay must write it.
    fn moved(&self, path: &Path) -> OsString {
        let up = self.current.components().skip(1).map(|_| Component::ParentDir);
        match path.strip_prefix("/") {
            Ok(below) => Path::new(".").join(PathBuf::from_iter(up)).join(below).into(),
            Err(_) => path.into(),
        }
    }

    /// Adds the file or folder that a word ends with, as in `FILE`, `-LFOLDER` or `--flag=TRIPLE=FILE`. Returns the
    /// word as the replay must write it.
    fn adopt(&mut self, word: &OsStr) -> OsString {
        let bytes = word.as_bytes();
        let is_start = |at: &usize| *at == 0 || bytes[..*at].ends_with(b"=") || bytes[..*at].ends_with(b"-L");
        let path_at = |at| Path::new(OsStr::from_bytes(&bytes[at..]));
        // An output need not exist yet.
        let is_path = |at: &usize| path_at(*at).exists() || path_at(*at).is_absolute();
        let Some(at) = (0..bytes.len()).filter(is_start).find(is_path) else { return word.into() };
        self.add(path_at(at));
        OsString::from_vec([&bytes[..at], self.moved(path_at(at)).as_bytes()].concat())
    }

    /// The replay's command line. Adds the files that it names.
    fn arguments(&mut self, options: &Options, line: &Line, linker: &HostLinker) -> Vec<OsString> {
        let linker = ld_syntax::joined("--linker-path=", linker.path.file_name().unwrap_or_default());
        let mut words = Vec::new();
        for word in &options.own_arguments {
            if word.as_bytes().starts_with(b"--linker-path=") {
                words.push(linker.clone());
            } else if !LEFT_OUT.iter().any(|flag| memchr::memmem::find(word.as_bytes(), flag.as_bytes()).is_some()) {
                words.push(self.adopt(word));
            }
        }
        let sysroot = ld_syntax::joined("--sysroot=", self.moved(line.sysroot.unwrap_or("/".as_ref())));
        // What shared libraries need in turn is not packed.
        words.extend([linker, sysroot, "--allow-shlib-undefined".into()]);
        for (argument, own) in ld_syntax::arguments(&options.host_arguments) {
            match argument {
                Argument::Valued(b"sysroot", _) => {}
                Argument::Valued(b"o" | b"output", path) => {
                    words.extend(["-o".into(), Path::new(path).file_name().unwrap_or(path).into()]);
                }
                Argument::Valued(name, value)
                    if VERBATIM.iter().any(|own| own.as_bytes() == name) || value.as_bytes().starts_with(b"=") =>
                {
                    words.extend_from_slice(own);
                }
                Argument::Valued(name @ [_], value) => {
                    words.extend([ld_syntax::joined("-", OsStr::from_bytes(name)), self.adopt(value)]);
                }
                _ => words.extend(own.iter().map(|word| self.adopt(word))),
            }
        }
        words
    }

    fn write(&self, file: &fs::File, top: &Path, options: &Options, arguments: &[OsString]) -> io::Result<()> {
        let mut tar = tar::Builder::new(io::BufWriter::new(file));
        tar.mode(tar::HeaderMode::Deterministic);
        let original = options.own_arguments.iter().chain(&options.host_arguments);
        for (name, mode, text) in [
            ("replay", 0o755, replay_script(options.mode).into_bytes()),
            ("folder", 0o644, self.current.as_os_str().as_bytes().into()),
            ("arguments", 0o644, response::join(arguments.iter().map(OsString::as_os_str))),
            ("original-arguments", 0o644, response::join(original.map(OsString::as_os_str))),
        ] {
            let mut header = tar::Header::new_gnu();
            header.set_mode(mode);
            header.set_size(text.len() as u64);
            tar.append_data(&mut header, top.join(name), &text[..])?;
        }
        let root = top.join("root");
        self.folders.iter().try_for_each(|folder| tar.append_dir(root.join(folder), "/"))?;
        for (place, path) in &self.files {
            let filled = filled_archive(path).map_err(io::Error::other)?;
            tar.append_path_with_name(filled.as_ref().unwrap_or(path), root.join(place))?;
        }
        tar.into_inner()?.into_inner().map(drop).map_err(|failure| failure.into_error())
    }
}

/// An ordinary copy of a thin archive that names its members by absolute paths, which lead nowhere in a replay.
fn filled_archive(path: &Path) -> Result<Option<PathBuf>> {
    let file = input::File::open(path)?;
    if !archive::references(file.bytes).iter().flatten().any(|member| member.path.starts_with(b"/")) {
        return Ok(None);
    }
    let copy = tempfile::tempdir_in(cleanup::folder()?)?.keep().join("filled.a");
    output_of(Command::new("ar").arg("qcs").arg(&copy).args(file.thin_paths()))?;
    Ok(Some(copy))
}

fn replay_script(mode: Mode) -> String {
    let shim = |name| format!("\"$(offlink shim-dir)/{name}\"");
    let program = match mode {
        Mode::Wrapper => shim(names::WRAPPER),
        Mode::Ld { .. } => shim(names::OWN_LD),
        Mode::Lld => shim(names::LLD) + " -flavor gnu",
        Mode::Direct => "offlink link".into(),
    };
    format!(
        "#!/bin/sh\n# Replays a link of offlink {}. The output lands in the folder that this prints.\nset -e\n\
         top=$(cd \"$(dirname \"$0\")\" && pwd)\ncd \"$top/root$(cat \"$top/folder\")\"\npwd\n\
         exec {program} @\"$top/arguments\" \"$@\"\n",
        env!("CARGO_PKG_VERSION")
    )
}
