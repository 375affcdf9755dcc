//! Finds links that did not go through offlink, and why, from the sections of the programs that a build has just
//! written.

use crate::format::{bundle, fat_binary, offload_binary};
use crate::input::{File, is_entry_section};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The search must not slow down a build in a large tree, least of all one that does use offlink.
const MOST_FILES: usize = 20_000;
const MOST_FILES_AFTER_A_LINK: usize = 2_000;
const MOST_PROGRAMS: usize = 200;
/// File times come from a coarser clock than `SystemTime::now`, so a new file may seem this much older.
const CLOCK_TICK: Duration = Duration::from_millis(10);

const WRAPPER_NOT_FOUND: &str = "the compiler did not see COMPILER_PATH, which some build tools clear, or another folder came before \
                      it. Add -B\"$(offlink shim-dir)\" to the link";

/// The sections in which programs hold their images, each with why offlink did not link a program that has it. The
/// first that a program has counts.
const CAUSES: [(&str, &str); 5] = [
    (offload_binary::SECTION, WRAPPER_NOT_FOUND),
    (".hip_gpubin_handle", WRAPPER_NOT_FOUND),
    (bundle::SECTION, "HIP code without -fgpu-rdc is finished when each file is compiled, so there is no device link"),
    (
        fat_binary::SECTION,
        "offlink links CUDA code only if clang compiled it with -fgpu-rdc (before clang 20, also --offload-new-driver), and \
         the link has --offload-link and sees COMPILER_PATH",
    ),
    (".gnu.offload_funcs", "gcc links its device code with tools of its own; offlink serves clang and flang"),
];

/// Only the host function that a compiler makes for a CUDA or HIP kernel calls these.
const LAUNCH_CALLS: [&str; 2] = ["__cudaPopCallConfiguration", "__hipPopCallConfiguration"];

/// A note on the first program that lost its device code. Failing that, and if offlink did no link, a note on the first
/// that got its device code from other tools. `arguments` may name the build's output or its folder.
pub fn explain(arguments: &[OsString], start: SystemTime, has_linked: bool) -> Option<String> {
    let most_files = if has_linked { MOST_FILES_AFTER_A_LINK } else { MOST_FILES };
    let mut other_tools = None;
    for path in new_programs(arguments, start - CLOCK_TICK, most_files).iter().take(MOST_PROGRAMS) {
        let Some(program) = open_linked(path) else { continue };
        let name = path.strip_prefix(".").unwrap_or(path).display();
        match CAUSES.iter().find(|(section, _)| program.section_by_name(section).is_some()) {
            Some((_, cause)) => _ = other_tools.get_or_insert(format!("no link went through offlink: {name}: {cause}")),
            None if expects_images(&program) => {
                return Some(format!(
                    "{name} was linked without its device code, so its kernels cannot run on a GPU: add --offload-link to \
                     its link, or for OpenMP the --offload-arch of its compiles"
                ));
            }
            None => {}
        }
    }
    other_tools.filter(|_| !has_linked)
}

/// None unless the file is a program or a shared library.
fn open_linked(path: &Path) -> Option<object::File<'static>> {
    let file = object::File::parse(File::open(path).ok()?.bytes).ok()?;
    matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic).then_some(file)
}

/// Whether it has kernels or device variables. A plain host linker drops their device code, but keeps the table that
/// lists them. `--gc-sections` drops that too, and leaves only the host functions that launch the kernels.
fn expects_images(program: &object::File) -> bool {
    let mut imports = program.dynamic_symbols().filter(|symbol| symbol.is_undefined());
    program.sections().any(|section| section.size() > 0 && section.name_bytes().is_ok_and(is_entry_section))
        || imports.any(|symbol| symbol.name().is_ok_and(|name| LAUNCH_CALLS.contains(&name)))
}

/// The executable files written since `start`, in or below `arguments` and the current folder, nearest first.
fn new_programs(arguments: &[OsString], start: SystemTime, most_files: usize) -> Vec<PathBuf> {
    let mut pending: VecDeque<PathBuf> = arguments.iter().map(Into::into).chain([".".into()]).collect();
    let (mut programs, mut old_sizes, mut room) = (Vec::new(), Vec::new(), most_files);
    while let Some(path) = pending.pop_front() {
        let Ok(own) = fs::metadata(&path) else { continue };
        if own.is_dir() {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten().take(room).inspect(|_| room -= 1);
            let is_link = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_symlink());
            pending.extend(
                entries.filter(|entry| !is_link(entry)).map(|entry| entry.path()).filter(|path| !is_skipped(path)),
            );
        } else if own.is_file() && own.permissions().mode() & 0o111 != 0 {
            match own.modified().is_ok_and(|time| time >= start) {
                true => programs.push((path, own.len())),
                false => old_sizes.push(own.len()),
            }
        }
    }
    // A new file of the same size as an old one is probably a copy, such as `make install` makes.
    programs.into_iter().filter(|(_, size)| !old_sizes.contains(size)).map(|(path, _)| path).collect()
}

/// Hidden folders, and the one in which CMake leaves its trial programs.
fn is_skipped(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "CMakeFiles")
}
