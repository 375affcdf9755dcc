//! Why no link of a build went through offlink. The programs that the build has just written tell.

use crate::input::File;
use object::{Object, ObjectKind};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A hint is not worth more than a moment's search.
const MOST_FILES: usize = 20_000;
const MOST_PROGRAMS: usize = 200;
/// File times come from a coarser clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

const UNSEEN: &str = "the compiler did not see COMPILER_PATH, which some build tools clear, or another folder came before \
                      it. Add -B\"$(offlink shim-dir)\" to the link";

/// A section that shows how a program's device code was linked. The first that a program has counts.
const CAUSES: [(&str, &str); 5] = [
    (".llvm.offloading", UNSEEN),
    (".hip_gpubin_handle", UNSEEN),
    (".hip_fatbin", "HIP code without -fgpu-rdc is finished when each file is compiled, so there is no device link"),
    (
        ".nv_fatbin",
        "offlink links CUDA code that clang compiled with -fgpu-rdc, and before clang 20 also --offload-new-driver",
    ),
    (".gnu.offload_funcs", "gcc links its device code with tools of its own; offlink serves clang and flang"),
];

/// None if the build linked no device code. `arguments` may name its output or its folder.
pub fn cause(arguments: &[OsString], start: SystemTime) -> Option<String> {
    let programs = new_programs(arguments, start - CLOCK_TICK);
    let of_program = |path: &PathBuf| {
        let file = object::File::parse(File::open(path).ok()?.bytes).ok()?;
        let is_linked = matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic);
        let (_, cause) = CAUSES.iter().find(|(section, _)| is_linked && file.section_by_name(section).is_some())?;
        Some(format!("{}: {cause}", path.strip_prefix(".").unwrap_or(path).display()))
    };
    programs.iter().take(MOST_PROGRAMS).find_map(of_program)
}

fn new_programs(arguments: &[OsString], start: SystemTime) -> Vec<PathBuf> {
    let mut pending: VecDeque<PathBuf> = arguments.iter().map(Into::into).chain([".".into()]).collect();
    let (mut programs, mut old_sizes, mut room) = (Vec::new(), Vec::new(), MOST_FILES);
    while let Some(path) = pending.pop_front() {
        let Ok(own) = fs::metadata(&path) else { continue };
        if own.is_dir() {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten().take(room).inspect(|_| room -= 1);
            let is_link = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_symlink());
            pending.extend(
                entries.filter(|entry| !is_link(entry)).map(|entry| entry.path()).filter(|path| !is_private(path)),
            );
        } else if own.is_file() && own.permissions().mode() & 0o111 != 0 {
            match own.modified().is_ok_and(|time| time >= start) {
                true => programs.push((path, own.len())),
                false => old_sizes.push(own.len()),
            }
        }
    }
    // One that is as large as an older one is taken for a copy, as `make install` leaves.
    programs.into_iter().filter(|(_, size)| !old_sizes.contains(size)).map(|(path, _)| path).collect()
}

/// CMake leaves its trial programs in the second.
fn is_private(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "CMakeFiles")
}
