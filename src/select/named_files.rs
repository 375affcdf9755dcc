//! Device code that a flag names, where no object embeds it.

use super::group::{DeviceInput, Group};
use super::target_id::{AMD_TRIPLE, NVIDIA_TRIPLE, TargetId};
use crate::cli::ld_syntax::split_value;
use crate::format::offload_binary::Language;
use crate::report::diagnostics;
use crate::{image, input, toolchain};
use anyhow::{Context, Result, bail};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// `--bitcode-library=LANGUAGE-TRIPLE-ARCH=FILE` adds the file to that target's inputs.
pub fn add_bitcode_libraries(groups: &mut [Group], values: &[OsString]) -> Result<()> {
    for value in values {
        let flag = || format!("--bitcode-library={}", value.display());
        let (device, input) = read(value, "LANGUAGE-TRIPLE-ARCH").with_context(flag)?;
        let is_meant = |target: &TargetId| {
            let arch =
                device.split_once('-').and_then(|(_, rest)| rest.strip_prefix(&target.triple)?.strip_prefix('-'));
            arch.is_some_and(|arch| target.accepts(&TargetId::new(&target.triple, arch)))
        };
        if !groups.iter().any(|group| is_meant(&group.target)) {
            diagnostics::warning(format_args!("{} is for none of this link's targets, and is ignored", flag()));
        }
        groups.iter_mut().filter(|group| is_meant(&group.target)).for_each(|group| group.inputs.push(input.clone()));
    }
    Ok(())
}

/// `--override-image=LANGUAGE=FILE`: a group whose one input is a linked image.
pub fn overriding_group(value: &OsStr) -> Result<Group> {
    let group = || {
        let (language, input) = read(value, "LANGUAGE")?;
        let known = [Language::OpenMp, Language::Cuda, Language::Hip];
        let language = known.into_iter().find(|own| own.id() == language).context("expected openmp, cuda or hip")?;
        let arch = image::read(input.code)?.arch.unwrap_or_default();
        let triple = match (language, arch.starts_with("sm_"), arch.starts_with("gfx")) {
            (Language::OpenMp | Language::Cuda, true, _) => NVIDIA_TRIPLE.into(),
            (Language::OpenMp | Language::Hip, _, true) => AMD_TRIPLE.into(),
            (Language::OpenMp, ..) => toolchain::own_triple(),
            _ => bail!("the image is for a device that {language} does not have"),
        };
        Ok(Group { target: TargetId::new(&triple, &arch), languages: [language].into(), inputs: vec![input] })
    };
    group().with_context(|| format!("--override-image={}", value.display()))
}

/// Splits `<before>=FILE`, and reads the file.
fn read(value: &OsStr, before: &str) -> Result<(String, DeviceInput)> {
    let (prefix, Some(path)) = split_value(value.as_bytes()) else { bail!("expected {before}=FILE") };
    let Ok([file]) = <[_; 1]>::try_from(input::members_of(path.as_ref())?) else {
        bail!("it is an archive: name one bitcode file or object")
    };
    let input = DeviceInput { origin: file.origin, code: file.bytes, features: Vec::new(), is_lazy: false };
    Ok((String::from_utf8_lossy(prefix).into_owned(), input))
}
