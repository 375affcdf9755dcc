//! Reads the objects in the files that the line leads to, and notes the libraries that are missing.

use super::file::{File, Member};
use super::host_object::HostObject;
use super::resolve::Mention;
use super::search::Search;
use super::walk;
use crate::cli::{Family, Line, Mode};
use crate::report::diagnostics;
use crate::session::{Session, in_order};
use crate::toolchain::HostLinker;
use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::path::PathBuf;

const DEVICE_RUNTIME: &str = "-lomptarget.devicertl";
/// Reading fewer objects than this takes less time than starting threads.
const FEWEST_READ_IN_PARALLEL: usize = 1000;

pub struct Inputs {
    /// Each object, archive member and shared library once, however often the line names it.
    pub objects: Vec<HostObject>,
    pub(super) mentions: Vec<Mention>,
    /// Symbols that the line or a script asks for.
    pub(super) required: Vec<Box<[u8]>>,
    pub(super) linker: Family,
    pub files: Vec<PathBuf>,
    missing_libraries: Vec<String>,
    library_folders: Vec<PathBuf>,
}

pub fn scan(session: &Session, line: &Line, linker: &HostLinker) -> Result<Inputs> {
    let (found, walked) = walk::walk(line, linker);
    walked?;
    let (mut objects, mut ranges) = (Vec::<HostObject>::new(), vec![0..0; found.files.len()]);
    // The second round takes place only if the first finds device code.
    for is_second_round in [false, true] {
        let mut members = Vec::new();
        for (file, range) in
            found.files.iter().zip(&mut ranges).filter(|(file, _)| is_read_last(file) == is_second_round)
        {
            let start = objects.len() + members.len();
            members.extend(file.members()?);
            *range = start..objects.len() + members.len();
        }
        objects.extend(read_objects(session, members, line)?);
        if objects.iter().all(|object| object.images.is_empty()) {
            break;
        }
    }
    forget_linked_images(&mut objects, session.options.mode);
    let mention = |own: &walk::FileMention| Mention {
        objects: ranges[own.file].clone(),
        is_lazy: own.is_lazy,
        is_as_needed: own.state.is_as_needed,
        group: own.state.group,
    };
    Ok(Inputs {
        objects,
        mentions: found.mentions.iter().map(mention).collect(),
        required: found.required,
        linker: linker.family,
        files: found.files.into_iter().map(|file| file.path).collect(),
        missing_libraries: found.missing_libraries,
        library_folders: found.search.folders,
    })
}

/// An object of HIP's default driver still holds its bitcode after that has been linked, and it must not be linked
/// twice. If another object on the line holds linked images, then on a host linker's line all the bitcode has been
/// linked. A wrapper's line may mix objects whose code is linked with others, so each is judged by its registration
/// symbols.
fn forget_linked_images(objects: &mut [HostObject], mode: Mode) {
    if !objects.iter().any(|object| object.is_from_default_driver) {
        return;
    }
    let given: FxHashSet<_> = objects.iter().flat_map(HostObject::given_registration).collect();
    for object in objects.iter_mut().filter(|object| object.is_from_default_driver && !given.is_empty()) {
        // An object with only device functions expects nothing.
        let is_served = object.expected_registration().iter().any(|name| given.contains(name));
        if mode != Mode::Wrapper || is_served || !object.given_registration().is_empty() {
            object.is_from_default_driver = false;
            object.images.clear();
        }
    }
}

/// True for the compiler's large archives. They hold no kernels, so they matter only if something else
/// does, and reading them would be most of what we add to a link without device code.
fn is_read_last(file: &File) -> bool {
    ["libomptarget.devicertl.a", "libgcc.a", "libgcc_eh.a", "libstdc++.a"].iter().any(|name| file.path.ends_with(name))
}

fn read_objects(session: &Session, members: Vec<Member>, line: &Line) -> Result<Vec<HostObject>> {
    let read = |member| HostObject::read(member, line);
    if members.len() < FEWEST_READ_IN_PARALLEL {
        members.into_iter().map(read).collect()
    } else {
        session.in_parallel(|| in_order(members.into_par_iter().map(read).collect()))
    }
}

impl Inputs {
    /// Whether the line has a library such as `libomp.so`, by the stem `libomp`.
    pub fn has_library(&self, stem: &str) -> bool {
        let stem_of = |path: &PathBuf| path.file_name()?.to_str()?.split_once(".so").map(|(stem, _)| stem.to_owned());
        self.files
            .iter()
            .any(|path| stem_of(path).is_some_and(|own| own == stem) || path.ends_with(format!("{stem}.a")))
    }

    /// The argument with which clang 19 and 20 ask for a device runtime that is not installed. offlink has its own.
    pub fn absent_runtime(&self) -> Option<&'static str> {
        self.missing_libraries.iter().any(|name| name == DEVICE_RUNTIME).then_some(DEVICE_RUNTIME)
    }

    /// A library that we cannot see may hold kernels, and would fail the link only after the device code is compiled.
    pub fn require_all_libraries(&self) -> Result<()> {
        let missing: Vec<_> =
            self.missing_libraries.iter().map(String::as_str).filter(|&name| name != DEVICE_RUNTIME).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let search = Search::in_folders(self.library_folders.clone());
        let shared = missing.iter().filter_map(|name| search.library(name.strip_prefix("-l")?.as_ref(), false));
        let shared = diagnostics::some_of(shared.map(|path| path.display().to_string()));
        if !shared.is_empty() {
            bail!(
                "-static or -Bstatic asks for archives, but there are only the shared libraries {shared}: link without it"
            );
        }
        let advice = if missing.iter().any(|name| name.starts_with("-lomp")) {
            "install the OpenMP libraries of your clang (Debian: libomp-N-dev, and from 20 on liboffload-N-dev), or name their folder with -L".into()
        } else if let Some(file) = missing.iter().find_map(|name| search.versioned_library(name.strip_prefix("-l")?)) {
            format!(
                "-l does not find {}, because of the version in its name, so give that path instead",
                file.display()
            )
        } else {
            "name its folder with -L".into()
        };
        let (names, places) = (missing.join(", "), diagnostics::places(&self.library_folders));
        bail!("cannot find {names}: {advice}. Looked in:{places}");
    }
}
