//! Finds the one table of entries that each language's registration must walk.

use crate::cli::Line;
use crate::format::offload_binary::Language;
use crate::input::{EntryLayout, EntryTable, HostObject, Inclusion};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet};

pub fn entry_tables(
    languages: &BTreeSet<Language>,
    objects: &[HostObject],
    inclusions: &[Inclusion],
    line: &Line,
) -> Result<BTreeMap<Language, EntryTable>> {
    let mut tables = BTreeMap::<_, EntryTable>::new();
    for &language in languages {
        let linked = || objects.iter().zip(inclusions).filter(|(_, own)| **own != Inclusion::Left).map(|pair| pair.0);
        let has_image = |object: &&HostObject| object.images.iter().any(|image| image.language == Some(language));
        let table = match only_table(language, linked().filter(has_image), line)? {
            Some(table) => table,
            // The host's code may have been compiled separately from the device's.
            None => only_table(language, linked(), line)?.unwrap_or_else(EntryTable::empty),
        };
        let shares_it = |(_, other): &(&Language, &EntryTable)| other.section == table.section;
        if let Some((other, theirs)) = tables.iter().find(shares_it)
            && [theirs.layout, table.layout].contains(&EntryLayout::Short)
        {
            let section = &table.section;
            bail!(
                "the entries of {other} and {language} in {section} cannot be told apart: compile all with one clang"
            );
        }
        tables.insert(language, table);
    }
    Ok(tables)
}

/// The table in which all these objects list the language's entries. It is an error if they differ.
fn only_table<'a>(
    language: Language,
    objects: impl Iterator<Item = &'a HostObject>,
    line: &Line,
) -> Result<Option<EntryTable>> {
    let mut first = None;
    for object in objects {
        for table in object.entry_tables(line)? {
            if table.language().is_some_and(|own| own != language) {
                continue;
            }
            let (known, origin) = first.get_or_insert_with(|| (table.clone(), &object.origin));
            if *known != table {
                bail!(
                    "{origin} lists its {language} kernels in entries of {known}, and {} in entries of {table}, so they cannot be registered together: \
                     compile both with one clang",
                    object.origin
                );
            }
        }
    }
    Ok(first.map(|(table, _)| table))
}
