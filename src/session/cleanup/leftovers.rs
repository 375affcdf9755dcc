//! Keeps track of the files and child processes that must not outlast offlink, and removes them.

use crate::ffi::signals;
use anyhow::{Context, Result};
use parking_lot::{Mutex, MutexGuard};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io, thread};

/// Hold its lock while creating a file or a child. Otherwise a clean-up on another thread could miss it.
pub struct Leftovers {
    /// The temporary folder, once it exists.
    folder: Option<PathBuf>,
    /// Half-written files outside the temporary folder.
    pub files: Vec<PathBuf>,
    pub children: Vec<u32>,
    /// Process groups.
    pub groups: Vec<u32>,
    shared_folders: Vec<PathBuf>,
    output: Option<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    folder: None,
    files: Vec::new(),
    children: Vec::new(),
    groups: Vec::new(),
    shared_folders: Vec::new(),
    output: None,
});

pub fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock()
}

impl Leftovers {
    pub(super) fn remove(&mut self) {
        let had_children = !self.children.is_empty() || !self.groups.is_empty();
        self.groups.drain(..).for_each(signals::terminate_group);
        self.children.drain(..).for_each(signals::terminate);
        if had_children {
            // Lets them finish the file that they are creating.
            thread::sleep(Duration::from_millis(100));
        }
        self.shared_folders.drain(..).for_each(|folder| remove_shared(&folder));
        if let Some(folder) = self.folder.take() {
            let _ = fs::remove_dir_all(folder);
        }
        for file in self.files.drain(..).chain(self.output.take()).filter(|file| file.is_file()) {
            let _ = fs::remove_file(file);
        }
    }
}

/// Cleans up when dropped. It also removes the output unless `keep_output` was called, so that an old program cannot be
/// mistaken for the result of a failed link.
pub struct Guard(());

impl Guard {
    pub fn new(output: Option<&Path>) -> Guard {
        leftovers().output = output.map(Path::to_owned);
        output.into_iter().filter(|output| output.is_file()).for_each(signals::remove_on_interrupt);
        Guard(())
    }

    pub fn keep_output(&mut self) {
        leftovers().output = None;
        signals::spare_file();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        leftovers().remove();
    }
}

/// The temporary folder, created on first use.
pub fn folder() -> Result<PathBuf> {
    let mut leftovers = leftovers();
    if let Some(folder) = &leftovers.folder {
        return Ok(folder.clone());
    }
    let created = tempfile::Builder::new().prefix("offlink-").tempdir().with_context(|| {
        format!("cannot create a folder in {} (set TMPDIR to a writable folder)", env::temp_dir().display())
    })?;
    Ok(leftovers.folder.insert(created.keep()).clone())
}

/// A folder in which other machines write too, as the same user. It is removed when this is dropped.
pub struct SharedFolder(PathBuf);

impl SharedFolder {
    pub fn create(parent: &Path) -> io::Result<SharedFolder> {
        fs::create_dir_all(parent)?;
        let (mut leftovers, mut builder) = (leftovers(), tempfile::Builder::new());
        builder.prefix("offlink-cluster-").rand_bytes(10).permissions(fs::Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(parent)?.keep();
        leftovers.shared_folders.push(folder.clone());
        Ok(SharedFolder(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for SharedFolder {
    fn drop(&mut self) {
        remove_shared(&self.0);
        leftovers().shared_folders.retain(|other| *other != self.0);
    }
}

/// Tries several times, since workers may still add files while the folder is being emptied.
fn remove_shared(folder: &Path) {
    for _attempt in 0..20 {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => thread::sleep(Duration::from_millis(50)),
            _ => return,
        }
    }
}

/// Gives `work` an empty folder, and cleans up afterwards. It is for commands that have no `Session`.
pub fn in_temporary_folder<T>(work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let _guard = Guard::new(None);
    work(&folder()?)
}
