//! Looks a name up in a fixed list.

pub fn starts_with_any(name: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Whether the name is among the words of a list, which has a space between each two.
pub fn is_listed(list: &str, name: impl AsRef<[u8]>) -> bool {
    list.split(' ').any(|listed| listed.as_bytes() == name.as_ref())
}
