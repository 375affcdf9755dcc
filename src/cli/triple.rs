//! Flags whose values may name a target triple, as in `--device-linker=nvptx64-nvidia-cuda=-v`.

use super::ld_syntax;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Values of a flag that takes `[TRIPLE=]ARGUMENT`.
#[derive(Debug, Default)]
pub struct TargetArguments(pub(super) Vec<OsString>);

impl TargetArguments {
    pub fn for_triple(&self, triple: &str) -> Vec<OsString> {
        let applying = |value: &OsString| match split_triple(value.as_bytes()) {
            Some((own, argument)) => {
                (usual_triple(&String::from_utf8_lossy(own)) == triple).then(|| argument.to_owned())
            }
            None => Some(value.clone()),
        };
        self.0.iter().filter_map(applying).collect()
    }

    pub fn add(&mut self, triple: &str, argument: &OsStr) {
        self.0.push(ld_syntax::joined(&format!("{triple}="), argument));
    }

    pub fn for_all_triples(&self) -> Vec<OsString> {
        self.0.iter().map(|value| without_triple(value).into()).collect()
    }

    pub(super) fn last(&self) -> Option<&OsStr> {
        self.0.last().map(|value| without_triple(value))
    }
}

/// Turns a triple such as `amdgpu9.0a-amd-amdhsa`, which releases after LLVM 23 write, into `amdgcn-amd-amdhsa`. Those
/// releases still accept the old name, and HIP's runtime looks for it.
pub fn usual_triple(triple: &str) -> String {
    match triple.split_once('-') {
        Some((architecture, rest)) if architecture.starts_with("amdgpu") => format!("amdgcn-{rest}"),
        _ => triple.into(),
    }
}

fn without_triple(value: &OsStr) -> &OsStr {
    split_triple(value.as_bytes()).map_or(value, |split| split.1)
}

/// Splits a value such as `nvptx64-nvidia-cuda=-g` into triple and argument. None if what precedes `=` is no triple, as
/// in `--defsym=a=b` or `max-page-size=4096`.
pub(super) fn split_triple(value: &[u8]) -> Option<(&[u8], &OsStr)> {
    const ARCHITECTURES: [&str; 13] = [
        "amdgcn",
        "amdgpu",
        "nvptx",
        "spir",
        "x86_64",
        "i386",
        "i686",
        "aarch64",
        "powerpc",
        "ppc",
        "riscv",
        "s390x",
        "loongarch",
    ];
    let (prefix, rest) = ld_syntax::split_value(value);
    ARCHITECTURES.iter().any(|name| prefix.starts_with(name.as_bytes())).then_some((prefix, rest?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_filters_and_other_prefixes_do_not() {
        let values = [
            "amdgcn-amd-amdhsa=-a=b",
            "nvptx64-nvidia-cuda=-n",
            "--defsym=x=1",
            "max-page-size=4096",
            "-v",
            "amdgpu-amd-amdhsa=-c",
        ];
        let arguments = TargetArguments(values.map(OsString::from).into());
        assert_eq!(
            arguments.for_triple("amdgcn-amd-amdhsa"),
            ["-a=b", "--defsym=x=1", "max-page-size=4096", "-v", "-c"]
        );
    }
}
