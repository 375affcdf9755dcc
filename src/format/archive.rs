//! Archives, ordinary and thin.

use super::fields::Fields;
use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;

pub const THIN_MAGIC: &[u8] = b"!<thin>\n";
const HEADER_BYTES: usize = 60;

#[derive(Clone, Copy)]
pub struct ArchiveMember<'a> {
    pub name: &'a [u8],
    pub bytes: &'a [u8],
    /// The offset of its header, if the archive is in GNU's format.
    pub place: usize,
}

/// A member of a thin archive. It names a file, and if that is an ordinary archive, the offset of a member in it.
pub struct Reference<'a> {
    pub path: &'a [u8],
    pub place: Option<usize>,
}

pub fn is_thin(archive: &[u8]) -> bool {
    archive.starts_with(THIN_MAGIC)
}

pub fn members(archive: &[u8]) -> Result<Vec<ArchiveMember<'_>>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive)?.members() {
        let member = member?;
        let name = member.name();
        let bytes = member.data(archive).with_context(|| format!("member {}", String::from_utf8_lossy(name)))?;
        members.push(ArchiveMember {
            name,
            bytes,
            place: (member.file_range().0 as usize).saturating_sub(HEADER_BYTES),
        });
    }
    Ok(members)
}

/// The members of a thin archive. The object crate cannot read them, since it refuses the `/NAME:PLACE` names with
/// which GNU ar refers into another archive.
pub fn references(archive: &[u8]) -> Result<Vec<Reference<'_>>> {
    let number = |text: &str| text.parse::<usize>().context("a header holds no number where it should");
    let (mut references, mut names) = (Vec::new(), &[][..]);
    let mut rest = archive.strip_prefix(THIN_MAGIC).unwrap_or_default();
    while !rest.is_empty() {
        let header = Fields(rest).bytes(0, HEADER_BYTES)?;
        rest = &rest[HEADER_BYTES..];
        let name = header[..16].trim_ascii_end();
        if matches!(name, b"/" | b"/SYM64/" | b"//") {
            let table = Fields(rest).bytes(0, number(str::from_utf8(&header[48..58])?.trim_end())?)?;
            names = if name == b"//" { table } else { names };
            rest = rest.get(table.len().next_multiple_of(2)..).unwrap_or_default();
        } else if let Some(index) = name.strip_prefix(b"/") {
            // GNU ar may leave a slash of the short name in the padding.
            let index = str::from_utf8(index)?.trim_end_matches([' ', '/']);
            let (start, place) = index.split_once(':').map_or((index, None), |(start, place)| (start, Some(place)));
            let long = names.get(number(start)?..).and_then(|rest| Some(&rest[..memchr::memmem::find(rest, b"/\n")?]));
            let path = long.context("a name lies outside the table of names")?;
            references.push(Reference { path, place: place.map(number).transpose()? });
        } else {
            references.push(Reference { path: name.strip_suffix(b"/").unwrap_or(name), place: None });
        }
    }
    Ok(references)
}
