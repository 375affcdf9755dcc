//! What a compiler's driver would do with a line, as `-###` lists it.

use crate::toolchain::Banner;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::{Command, Stdio};

pub const LIST_STEPS: &str = "-###";

/// A program and its arguments.
pub type DriverStep = Vec<OsString>;

pub struct Listing {
    pub banner: Banner,
    pub steps: Vec<DriverStep>,
    /// The driver's warnings and errors.
    pub messages: Vec<String>,
}

impl Listing {
    /// The command must have `LIST_STEPS`. None if the program is no clang or flang.
    pub fn of(mut driver: Command) -> Option<Listing> {
        Listing::parse(&driver.stdin(Stdio::null()).output().ok()?.stderr)
    }

    fn parse(text: &[u8]) -> Option<Listing> {
        let (mut steps, mut said) = (Vec::new(), Vec::new());
        let mut unfinished = Vec::new();
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if unfinished.is_empty() && !line.starts_with(b" \"") {
                said.push(String::from_utf8_lossy(line).trim_end().to_owned());
                continue;
            }
            // An argument may hold a line break.
            unfinished.extend(line);
            if let Some(words) = shlex::bytes::split(&unfinished) {
                steps.push(words.into_iter().map(OsString::from_vec).collect());
                unfinished.clear();
            }
        }
        Some(Listing {
            banner: Banner::parse(&said.join("\n"))?,
            steps,
            messages: said
                .iter()
                .filter(|line| line.contains("warning: ") || line.contains("error: "))
                .cloned()
                .collect(),
        })
    }

    /// Whether it compiles OpenMP device code, and no CUDA or HIP, for which the same flags mean other things.
    pub fn is_openmp_alone(&self) -> bool {
        let mut languages = self.steps.iter().flat_map(|step| step.windows(2)).filter(|pair| pair[0] == "-x");
        let is_other =
            |pair: &[OsString]| matches!(pair[1].as_encoded_bytes(), [b'c', b'u', ..] | [b'h', b'i', b'p', ..]);
        self.steps.iter().any(|step| has(step, "-fopenmp-is-target-device")) && !languages.any(is_other)
    }

    pub fn makes_cubins(&self) -> bool {
        self.steps.iter().any(|step| is_ptxas(step))
    }

    pub fn lacks_rocm_libraries(&self) -> bool {
        self.messages.iter().any(|line| line.contains("cannot find ROCm device library"))
    }

    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(|line| line.contains("error: "))
    }
}

pub fn has(step: &[OsString], word: &str) -> bool {
    step.iter().any(|own| own == word)
}

pub fn is_ptxas(step: &[OsString]) -> bool {
    has(step, "--gpu-name")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn steps_parse_back(steps in prop::collection::vec(prop::collection::vec("[a é$\"\\\\\n'#-]{0,5}", 1..4), 0..4)) {
            let escaped = |word: &String| word.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
            let line = |step: &Vec<String>| String::from_iter(step.iter().map(|word| format!(" \"{}\"", escaped(word)))) + "\n";
            let text = format!("AMD flang version 22.0.0git\nflang: warning: w\n{}", String::from_iter(steps.iter().map(line)));
            let listing = Listing::parse(text.as_bytes()).unwrap();
            prop_assert!(listing.banner.is_fortran && listing.banner.major == 22);
            prop_assert_eq!(listing.messages, ["flang: warning: w"]);
            prop_assert!(listing.steps.iter().map(|step| Vec::from_iter(step.iter().map(|word| word.to_str().unwrap()))).eq(steps));
        }
    }
}
