//! `offlink inspect --extract`: writes each image to a file. No name in an input can lead outside the folder.

use super::found::FoundImage;
use crate::session::write_whole;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

/// A file's name has two pieces, the input and the target, and must stay within 255 bytes.
const LONGEST_PIECE: usize = 100;

pub fn write_all(images: &mut [FoundImage], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut uses = BTreeMap::<String, usize>::new();
    for found in images {
        let holder = found.origin.trim_end_matches(')');
        let holder = holder.rsplit_once(['/', '(']).map_or(holder, |(_, name)| name);
        let stem = format!("{}.{}", plain(holder), plain(&found.target));
        let count = *uses.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        // `plain` leaves no `~`, so a numbered name cannot clash with another.
        let number = if count > 1 { format!("~{count}") } else { String::new() };
        let path = folder.join(format!("{stem}{number}.{}", found.kind.name_and_extension().1));
        write_whole(&path, |file| file.write_all(found.bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
        found.extracted = Some(path.display().to_string());
    }
    Ok(())
}

/// The text as a harmless piece of a file name.
fn plain(text: &str) -> String {
    let characters = text.trim_start_matches(['.', '-']).chars().take(LONGEST_PIECE);
    characters.map(|c| if c.is_ascii_alphanumeric() || "_-+.".contains(c) { c } else { '_' }).collect()
}
