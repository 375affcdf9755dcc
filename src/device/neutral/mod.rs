//! Neutral names: parts are compiled with placeholders for the fields of names that change though the code does not.
//!
//! A kernel's name holds its file's device and inode numbers and its line. A new checkout changes them all, and one
//! added line changes many.

mod elf;

use super::summary::Name;
use crate::image::KERNEL_PREFIX;
use memchr::memmem;
use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// A placeholder is this, an index, and a letter. No field is longer, so real names fit where neutral ones were.
const MARKER: &str = "Qofflink";
const DIGITS: usize = 8;
const WIDTH: usize = MARKER.len() + DIGITS + 1;

/// What comes before a field, and the field.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        "(__omp_offloading_)([0-9a-f]{1,8}_[0-9a-f]{1,8})",
        // Lines, and whatever else looks like one: any field may be replaced, since all are put back.
        "(_l)([0-9]{1,17})",
        // Our own promoted names.
        "(__offlink)([0-9]{1,8}_[0-9]{1,8})",
        // Hashes of a path in CUDA and HIP.
        r"(__hip_cuid_|\.static\.|\.intern\.|__static__|__intern__)([0-9a-f]{1,16})",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

/// The real text of each placeholder.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fields(Vec<Name>);

fn replace_fields(name: &[u8], mut replacement: impl FnMut(&[u8]) -> String) -> Name {
    let is_kernels = memmem::find(name, KERNEL_PREFIX.as_bytes()).is_some();
    let replace = |found: &Captures| match found.extract() {
        (whole, [b"_l", _]) if !is_kernels => whole.to_vec(),
        (_, [before, field]) => [before, replacement(field).as_bytes()].concat(),
    };
    FIELD.replace_all(name, replace).into()
}

/// The name without its fields, to sort by.
pub fn stable(name: &[u8]) -> Name {
    replace_fields(name, |_| String::new())
}

pub fn has_placeholder(text: &[u8]) -> bool {
    memmem::find(text, MARKER.as_bytes()).is_some()
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn neutralize(&mut self, name: &[u8]) -> Name {
        replace_fields(name, |field| {
            let index = self.0.iter().position(|known| **known == *field).unwrap_or(self.0.len());
            self.0.extend((index == self.0.len()).then(|| field.into()));
            format!("{MARKER}{index:0DIGITS$}Q")
        })
    }

    pub fn restore(&self, text: &[u8]) -> Vec<u8> {
        let (mut restored, mut copied) = (Vec::with_capacity(text.len()), 0);
        for start in memmem::find_iter(text, MARKER) {
            let field = || {
                let digits = text.get(start + MARKER.len()..start + WIDTH)?.strip_suffix(b"Q")?;
                self.0.get(str::from_utf8(digits).ok()?.parse::<usize>().ok()?)
            };
            if let Some(field) = field().filter(|_| start >= copied) {
                restored.extend([&text[copied..start], field].concat());
                copied = start + WIDTH;
            }
        }
        restored.extend(&text[copied..]);
        restored
    }

    pub fn restore_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.restore(text.as_bytes())).into_owned()
    }

    /// None if the object holds a name in a place that we cannot rewrite.
    pub fn restore_object(&self, object: &[u8]) -> Option<Vec<u8>> {
        if self.is_empty() {
            return Some(object.to_vec());
        }
        elf::restore(self, object).filter(|restored| !has_placeholder(restored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_moved_kernel_keeps_its_neutral_name() {
        let neutral = |name: &str| Fields::default().neutralize(name.as_bytes());
        assert_eq!(
            neutral("__omp_offloading_fe00_98c396_f_l2_kernel_environment"),
            neutral("__omp_offloading_1_ffffffff_f_l3000_kernel_environment")
        );
        assert_eq!(*neutral("solve_l2"), *b"solve_l2");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn names_come_back_whole_and_no_longer(
            names in prop::collection::vec("(__omp_offloading_|__offlink|\\.static\\.|_l|_|Q|[0-9a-g]{1,10}){0,8}", 1..5)
        ) {
            let mut fields = Fields::default();
            let neutral: Vec<_> = names.iter().map(|name| fields.neutralize(name.as_bytes())).collect();
            for (name, neutral) in names.iter().zip(neutral) {
                prop_assert!(name.len() <= neutral.len());
                prop_assert_eq!(fields.restore(&neutral), name.as_bytes());
            }
        }
    }
}
