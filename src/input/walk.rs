//! Follows the line's inputs through library search and linker scripts, to the files that get linked.

use super::file::File;
use super::search::Search;
use crate::cli::{Line, LineInput, PositionalOptions, Source};
use crate::ffi::file_system::{FileIdentity, identity};
use crate::format::Format;
use crate::format::script::{self, ScriptCommand};
use crate::toolchain::HostLinker;
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MOST_SCRIPT_NESTING: usize = 64;
const MOST_SCRIPTS: usize = 10_000;

pub struct FoundFiles {
    /// Each once.
    pub files: Vec<File>,
    pub mentions: Vec<FileMention>,
    /// Each path by which a file or a script was reached.
    pub paths: Vec<PathBuf>,
    /// Symbols that the line or a script asks for.
    pub required: Vec<Box<[u8]>>,
    pub missing_libraries: Vec<String>,
    pub search: Search,
}

/// One appearance of a file on the line or in a script.
pub struct FileMention {
    /// An index into `FoundFiles::files`.
    pub file: usize,
    pub is_lazy: bool,
    pub state: PositionalOptions,
}

/// Every file that the host linker may open for the line, as far as a damaged input lets us tell.
pub fn paths_of(line: &Line, linker: &HostLinker) -> Vec<PathBuf> {
    let (found, _) = walk(line, linker);
    [found.files.iter().flat_map(File::thin_paths).collect(), found.paths].concat()
}

/// After an error, the first result still has what was found up to there.
pub fn walk(line: &Line, linker: &HostLinker) -> (FoundFiles, Result<()>) {
    let found = FoundFiles {
        files: Vec::new(),
        mentions: Vec::new(),
        paths: Vec::new(),
        required: line.required.iter().map(|&name| name.into()).collect(),
        missing_libraries: Vec::new(),
        search: Search::new(line),
    };
    let mut walk = Walk {
        found,
        known: FxHashMap::default(),
        open_scripts: Vec::new(),
        scripts_read: 0,
        last_group: line.inputs.len(),
        unasked_linker: line.has_default_folders.then_some(linker),
    };
    let result = line.inputs.iter().try_for_each(|&LineInput { source, state }| match source {
        Source::File(path) => walk.file(path, state),
        Source::Library(name) => walk.library(name, state),
        Source::Script(path) => walk.in_script(path.as_os_str(), "".as_ref(), state),
    });
    (walk.found, result)
}

struct Walk<'a> {
    found: FoundFiles,
    known: FxHashMap<FileIdentity, usize>,
    open_scripts: Vec<FileIdentity>,
    scripts_read: usize,
    /// The groups of scripts are numbered from here on, past those of the line.
    last_group: usize,
    /// The host linker, until its built-in folders have been added to the search.
    unasked_linker: Option<&'a HostLinker>,
}

impl Walk<'_> {
    fn library(&mut self, name: &OsStr, state: PositionalOptions) -> Result<()> {
        if let Some(path) = self.found.search.library(name, state.is_static) {
            return self.file(&path, state);
        }
        let Some(linker) = self.unasked_linker.take() else {
            self.found.missing_libraries.push(format!("-l{}", name.display()));
            return Ok(());
        };
        linker.default_folders().iter().for_each(|folder| self.found.search.add_folder(folder));
        self.library(name, state)
    }

    /// A word that names no file is left to the host linker: it may be the value of an option that we do not know.
    fn file(&mut self, path: &Path, state: PositionalOptions) -> Result<()> {
        let Some(identity) = identity(path) else { return Ok(()) };
        self.found.paths.push(path.to_owned());
        let index = match self.known.get(&identity) {
            Some(&index) => index,
            None => {
                let file = File::open(path)?;
                if Format::of(file.bytes) == Format::Other {
                    return self
                        .script(&file, identity, state)
                        .with_context(|| format!("linker script {}", path.display()));
                }
                self.known.insert(identity, self.found.files.len());
                self.found.files.push(file);
                self.found.files.len() - 1
            }
        };
        let is_archive = Format::of(self.found.files[index].bytes) == Format::Archive;
        self.found.mentions.push(FileMention { file: index, is_lazy: state.is_lazy(is_archive), state });
        Ok(())
    }

    fn script(&mut self, file: &File, identity: FileIdentity, state: PositionalOptions) -> Result<()> {
        if memchr::memchr(0, file.bytes).is_some() {
            // Not text. The host linker knows the format, or names the file.
            return Ok(());
        }
        ensure!(!self.open_scripts.contains(&identity), "it includes itself");
        ensure!(self.open_scripts.len() < MOST_SCRIPT_NESTING, "scripts nest more than {MOST_SCRIPT_NESTING} deep");
        ensure!(self.scripts_read < MOST_SCRIPTS, "a link may read at most {MOST_SCRIPTS} scripts");
        self.scripts_read += 1;
        self.open_scripts.push(identity);
        for command in script::parse(file.bytes)? {
            let mut state = state;
            if matches!(command, ScriptCommand::Group(_)) {
                self.last_group += 1;
                state.group.get_or_insert(self.last_group);
            }
            match command {
                ScriptCommand::Input(names) | ScriptCommand::Group(names) => {
                    names.into_iter().try_for_each(|name| self.listed(name, &file.path, state))?;
                }
                ScriptCommand::Include(name) => self.in_script(OsStr::from_bytes(name), &file.path, state)?,
                ScriptCommand::SearchDir(folders) => {
                    folders.into_iter().for_each(|folder| self.found.search.add_folder(OsStr::from_bytes(folder)));
                }
                ScriptCommand::Require(names) => {
                    self.found.required.extend(names.into_iter().flat_map(script::between_commas).map(Box::from))
                }
            }
        }
        self.open_scripts.pop();
        Ok(())
    }

    /// A word with commas is one file if there is such a file, and else several.
    fn listed(&mut self, word: &[u8], script: &Path, state: PositionalOptions) -> Result<()> {
        let (search, whole) = (&self.found.search, OsStr::from_bytes(word));
        let exists = || match word.strip_prefix(b"-l") {
            Some(library) => search.library(OsStr::from_bytes(library), state.is_static).is_some(),
            None => search.named_by_script(whole, script).is_some_and(|path| path.is_file()),
        };
        if !word.contains(&b',') || exists() {
            return self.in_script(whole, script, state);
        }
        script::between_commas(word).try_for_each(|name| self.in_script(OsStr::from_bytes(name), script, state))
    }

    fn in_script(&mut self, name: &OsStr, script: &Path, state: PositionalOptions) -> Result<()> {
        if let Some(library) = name.as_bytes().strip_prefix(b"-l") {
            return self.library(OsStr::from_bytes(library), state);
        }
        self.found.search.named_by_script(name, script).map_or(Ok(()), |path| self.file(&path, state))
    }
}
