//! A device to link for: a triple, a processor, and settings such as `xnack+`.

use crate::cli::usual_triple;
use crate::format::offload_binary::Image;
use std::fmt;

pub const AMD_TRIPLE: &str = "amdgcn-amd-amdhsa";
pub const NVIDIA_TRIPLE: &str = "nvptx64-nvidia-cuda";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId {
    pub triple: String,
    /// Empty where the code runs on any.
    pub processor: String,
    /// Sorted.
    pub settings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Nvidia,
    Cpu,
}

impl Vendor {
    pub fn of_triple(triple: &str) -> Option<Vendor> {
        match usual_triple(triple).split('-').next()? {
            "amdgcn" => Some(Vendor::Amd),
            "nvptx64" => Some(Vendor::Nvidia),
            "x86_64" | "aarch64" | "powerpc64" | "powerpc64le" | "ppc64le" | "riscv64" | "s390x" => Some(Vendor::Cpu),
            _ => None,
        }
    }
}

impl TargetId {
    pub fn new(triple: &str, arch: &str) -> TargetId {
        let mut pieces = arch.split(':').map(str::to_owned);
        let processor = pieces.next().filter(|processor| processor != "generic").unwrap_or_default();
        let mut settings: Vec<_> = pieces.collect();
        settings.sort();
        TargetId { triple: usual_triple(triple), processor, settings }
    }

    pub fn of(image: &Image) -> TargetId {
        TargetId::new(image.triple, image.arch)
    }

    pub fn arch(&self) -> String {
        [std::slice::from_ref(&self.processor), &self.settings].concat().join(":")
    }

    /// None for a device that offlink cannot link for.
    pub fn vendor(&self) -> Option<Vendor> {
        Vendor::of_triple(&self.triple)
    }

    /// Whether code compiled for `other` runs wherever code for this does.
    pub fn accepts(&self, other: &TargetId) -> bool {
        self.triple == other.triple
            && (other.processor.is_empty() || self.processor == other.processor)
            && other.settings.iter().all(|setting| self.settings.contains(setting))
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&if self.processor.is_empty() { self.triple.clone() } else { self.arch() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_accepts_less_specific_code() {
        let accepts = |own, other| TargetId::new(AMD_TRIPLE, own).accepts(&TargetId::new(AMD_TRIPLE, other));
        assert!(accepts("gfx90a:xnack+", "gfx90a") && accepts("gfx90a", "generic"));
        assert!(accepts("gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"));
        assert!(!accepts("gfx90a", "gfx90a:xnack+") && !accepts("gfx90a:xnack-", "gfx90a:xnack+"));
        assert!(!accepts("gfx90a", "gfx908"));
    }
}
