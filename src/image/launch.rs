//! An OpenMP kernel's environment: the variable in the image from which libomptarget learns how to launch the kernel.

use super::elf::{Elf, exported};
use object::{Object, ObjectSection, ObjectSymbol};
use serde::Serialize;
use std::fmt;

/// Follows the kernel's symbol in the name of its environment.
pub const ENVIRONMENT_SUFFIX: &str = "_kernel_environment";
/// Where the execution mode is, as one byte.
const MODE_OFFSET: usize = 2;
/// Where the least and the most threads of a team are, as two 32-bit numbers.
const THREADS_OFFSET: usize = 4;

/// An OpenMP kernel's environment, by its place in the image.
pub struct Launch {
    start: usize,
    pub mode: ExecutionMode,
}

impl Launch {
    pub fn of(image: &[u8], kernel: &[u8]) -> Option<Launch> {
        let (elf, name) = (Elf::parse(image).ok()?, [kernel, ENVIRONMENT_SUFFIX.as_bytes()].concat());
        let symbol = exported(&elf).find(|symbol| symbol.name_bytes().is_ok_and(|own| own == name))?;
        Launch::at(&elf, &symbol)
    }

    pub(super) fn at<'a>(elf: &Elf<'a>, symbol: &impl ObjectSymbol<'a>) -> Option<Launch> {
        let section = elf.section_by_index(symbol.section_index()?).ok()?;
        let start = section.file_range()?.0.checked_add(symbol.address().checked_sub(section.address())?)? as usize;
        let head = section.data_range(symbol.address(), THREADS_OFFSET as u64 + 8).ok()??;
        Some(Launch { start, mode: ExecutionMode::numbered(head[MODE_OFFSET])? })
    }

    pub fn keep_to_one_thread(&self, image: &mut [u8]) {
        image[self.start + THREADS_OFFSET..][..8].copy_from_slice([1i32.to_le_bytes(); 2].as_flattened());
    }
}

/// How an OpenMP kernel uses the threads of a team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExecutionMode {
    Bare,
    Generic,
    Spmd,
    /// Written as generic, and turned SPMD by OpenMPOpt.
    GenericSpmd,
    /// SPMD with a thread for each iteration.
    NoLoop,
}

impl ExecutionMode {
    fn numbered(number: u8) -> Option<ExecutionMode> {
        match number {
            0 => Some(ExecutionMode::Bare),
            1 => Some(ExecutionMode::Generic),
            2 => Some(ExecutionMode::Spmd),
            3 => Some(ExecutionMode::GenericSpmd),
            6 => Some(ExecutionMode::NoLoop),
            _ => None,
        }
    }
}

impl fmt::Display for ExecutionMode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            ExecutionMode::Bare => "bare",
            ExecutionMode::Generic => "generic",
            ExecutionMode::Spmd => "SPMD",
            ExecutionMode::GenericSpmd => "generic-SPMD",
            ExecutionMode::NoLoop => "no-loop",
        })
    }
}
