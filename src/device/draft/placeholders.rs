//! Neutral names. Some fields of a name, such as the file ID and line in an OpenMP kernel's, change though the code
//! does not. Parts are compiled with placeholders for those fields, so that such a change still hits the cache.

use crate::device::abi::{Name, name_fields};
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A placeholder is this marker, an index, and `Q`. No field is longer, so real names fit where neutral ones were.
const MARKER: &str = "Qofflink";
const DIGITS: usize = 8;
const WIDTH: usize = MARKER.len() + DIGITS + 1;

/// The real text of each placeholder.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Placeholders(Vec<Name>);

pub fn has_placeholder(text: &[u8]) -> bool {
    memmem::find(text, MARKER.as_bytes()).is_some()
}

/// Gives each field a placeholder when it first meets it.
#[derive(Default)]
pub struct Neutralizer {
    pub placeholders: Placeholders,
    indices: FxHashMap<Name, usize>,
}

impl Neutralizer {
    pub fn neutralize(&mut self, name: &[u8]) -> Name {
        name_fields::replace(name, |field| {
            let fields = &mut self.placeholders.0;
            let index = *self.indices.entry(field.into()).or_insert(fields.len());
            fields.extend((index == fields.len()).then(|| field.into()));
            format!("{MARKER}{index:0DIGITS$}Q")
        })
    }
}

impl Placeholders {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_moved_kernel_keeps_its_neutral_name() {
        let neutral = |name: &str| Neutralizer::default().neutralize(name.as_bytes());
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
            let mut neutralizer = Neutralizer::default();
            let neutral: Vec<_> = names.iter().map(|name| neutralizer.neutralize(name.as_bytes())).collect();
            for (name, neutral) in names.iter().zip(neutral) {
                prop_assert!(name.len() <= neutral.len());
                prop_assert_eq!(neutralizer.placeholders.restore(&neutral), name.as_bytes());
            }
        }
    }
}
