//! Tells an AMD device link with bitcode from all else that reaches `lld`.

use super::driver::Driver;
use crate::cli::ld_syntax::{self, Argument};
use crate::cli::{Line, LineInput, Source};
use crate::format::Format;
use crate::format::offload_binary::Language;
use crate::input::{self, Search};
use crate::select::{AMD_TRIPLE, DeviceInput, Group, TargetId};
use crate::toolchain::Release;
use std::ffi::OsString;

/// The features that are part of a target's name, as in `gfx90a:xnack+`.
const SETTINGS: [&str; 2] = ["sramecc", "xnack"];

pub struct DeviceRequest {
    pub group: Group,
    /// The newest LLVM among the inputs.
    pub release: Option<Release>,
}

impl DeviceRequest {
    /// None for a line that is the real lld's alone, such as one whose files cannot be read.
    pub fn read(words: &[OsString], driver: &Driver) -> Option<DeviceRequest> {
        let has = |wanted| ld_syntax::arguments(words).any(|(argument, _)| argument == wanted);
        let is_amds = has(Argument::Valued(b"m", "elf64_amdgpu".as_ref())) || has(Argument::Switch(b"melf64_amdgpu"));
        let line = (is_amds && has(Argument::Switch(b"shared"))).then(|| Line::parse(words))?;
        let search = Search::new(&line);
        let inputs: Option<Vec<_>> = line.inputs.iter().map(|input| device_inputs(input, &search, driver)).collect();
        let inputs = inputs?.concat();
        if inputs.iter().all(|input| Format::of(input.code) != Format::Bitcode) {
            return None;
        }
        let release = |input: &DeviceInput| Release::of_bitcode(input.code, &input.origin);
        let release = inputs.iter().rev().filter_map(release).max_by_key(|release| release.major);
        Some(DeviceRequest {
            group: Group { target: target(words)?, languages: [Language::Hip].into(), inputs },
            release,
        })
    }
}

fn device_inputs(input: &LineInput, search: &Search, driver: &Driver) -> Option<Vec<DeviceInput>> {
    let path = match input.source {
        Source::File(path) => path.to_owned(),
        Source::Library(name) => search.library(name, input.state.is_static)?,
        Source::Script(_) => return None,
    };
    let mut inputs = Vec::new();
    // The driver writes an empty file for an object that has no code for this GPU.
    for member in input::members_of(&path).ok()?.into_iter().filter(|member| !member.bytes.is_empty()) {
        if Format::of(member.bytes) != Format::Bitcode && !is_relocatable(member.bytes) {
            return None;
        }
        let is_lazy = input.state.is_lazy(member.is_in_archive);
        let origin = driver.users_name(&member.origin);
        inputs.push(DeviceInput { origin, code: member.bytes, features: Vec::new(), is_lazy });
    }
    Some(inputs)
}

fn is_relocatable(bytes: &[u8]) -> bool {
    object::File::parse(bytes).is_ok_and(|file| object::Object::kind(&file) == object::ObjectKind::Relocatable)
}

fn target(words: &[OsString]) -> Option<TargetId> {
    let values = |name: &'static str| {
        ld_syntax::arguments(words).filter_map(move |(argument, _)| match argument {
            Argument::Valued(b"plugin-opt" | b"mllvm", option) => option.to_str()?.strip_prefix(name),
            _ => None,
        })
    };
    let setting = |name| {
        let features = values("-mattr=").flat_map(|list| list.split(','));
        let (sign, _) =
            features.filter_map(|feature| feature.split_at_checked(1)).filter(|own| own.1 == name).last()?;
        Some(format!(":{name}{sign}"))
    };
    let settings: String = SETTINGS.into_iter().filter_map(setting).collect();
    Some(TargetId::new(AMD_TRIPLE, &format!("{}{settings}", values("mcpu=").last()?)))
}

/// The words that say more than which files to link into what.
pub fn further_options(words: &[OsString]) -> impl Iterator<Item = &OsString> {
    let is_read = |argument: &Argument| {
        matches!(
            argument,
            Argument::File(_)
                | Argument::Valued(b"m" | b"o" | b"output" | b"l" | b"library" | b"L" | b"library-path", _)
                | Argument::Switch(b"melf64_amdgpu" | b"shared" | b"no-undefined" | b"save-temps")
                | Argument::Switch(b"whole-archive" | b"no-whole-archive" | b"start-lib" | b"end-lib")
        )
    };
    ld_syntax::arguments(words).filter(move |(argument, _)| !is_read(argument)).flat_map(|(_, own)| own)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn the_last_value_of_a_setting_names_the_target() {
        let line = "-plugin-opt=mcpu=gfx90a -plugin-opt=-mattr=-xnack,+cumode,-sramecc -mllvm -mattr=+xnack";
        assert_eq!(target(&words(line)).unwrap().arch(), "gfx90a:sramecc-:xnack+");
        assert_eq!(target(&words("-plugin-opt=-mattr=+xnack")), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_file_is_among_the_further_options(line in "((-o |-l|-L |-m |--lto-O|-z |-mllvm )?[a-cé+,=]{1,3} ){1,8}x") {
            let line = words(&line);
            let further: Vec<_> = further_options(&line).cloned().collect();
            prop_assert!(Line::parse(&further).inputs.is_empty());
            prop_assert_eq!(target(&line), None);
        }
    }
}
