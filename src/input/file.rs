//! Mapped files, and the members of those that are archives.

use crate::ffi;
use crate::format::Format;
use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Smaller files are read, because a process may hold only about 65,000 mappings.
const SMALLEST_MAPPED: u64 = 16 << 10;

pub struct File {
    pub path: PathBuf,
    pub bytes: &'static [u8],
}

/// An archive member, or a whole file that is no archive.
#[derive(Clone)]
pub struct Member {
    /// `file` or `archive(member)`, for messages.
    pub origin: String,
    pub bytes: &'static [u8],
    pub is_in_archive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity {
    device: u64,
    inode: u64,
}

/// The same for all paths of a regular file. None for anything else.
pub fn identity(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Identity { device: metadata.dev(), inode: metadata.ino() })
}

pub fn members_of(path: &Path) -> Result<Vec<Member>> {
    File::open(path)?.members()
}

impl File {
    pub fn open(path: &Path) -> Result<File> {
        let read = || -> std::io::Result<&'static [u8]> {
            let mut file = fs::File::open(path)?;
            if file.metadata()?.len() >= SMALLEST_MAPPED {
                return ffi::map_file(&file);
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok(bytes.leak())
        };
        Ok(File { path: path.to_owned(), bytes: read().with_context(|| format!("cannot read {}", path.display()))? })
    }

    pub fn members(&self) -> Result<Vec<Member>> {
        if Format::of(self.bytes) != Format::Archive {
            return Ok(vec![Member {
                origin: self.path.display().to_string(),
                bytes: self.bytes,
                is_in_archive: false,
            }]);
        }
        self.archive_members().with_context(|| {
            format!(
                "{}: the archive is damaged, or is a thin one that holds archives; rebuild it from objects",
                self.path.display()
            )
        })
    }

    fn archive_members(&self) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for member in ArchiveFile::parse(self.bytes)?.members() {
            let member = member?;
            let name = OsStr::from_bytes(member.name());
            let bytes = if member.is_thin() {
                let path = self.path.parent().unwrap_or("".as_ref()).join(name);
                // The host linker reports a lost member if it needs it.
                if identity(&path).is_none() {
                    continue;
                }
                File::open(&path)?.bytes
            } else {
                member.data(self.bytes).with_context(|| format!("member {}", name.display()))?
            };
            members.push(Member {
                origin: format!("{}({})", self.path.display(), name.display()),
                bytes,
                is_in_archive: true,
            });
        }
        Ok(members)
    }
}
