//! The names under which compilers call offlink.

use super::options::Mode;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub const WRAPPER: &str = "clang-linker-wrapper";
pub const OWN_LD: &str = "ld.offlink";
/// HIP's default driver links device code with a program of exactly this name.
pub const LLD: &str = "lld";
/// The only linker names that gcc looks for.
pub const GCC_LDS: [&str; 5] = ["ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"];

pub fn mode_of_name(name: &OsStr) -> Option<Mode> {
    match name.to_str()? {
        OWN_LD => Some(Mode::Ld { real: "ld" }),
        LLD => Some(Mode::Lld),
        name if name.starts_with(WRAPPER) => Some(Mode::Wrapper),
        name => GCC_LDS.into_iter().find(|real| *real == name).map(|real| Mode::Ld { real }),
    }
}

/// Whether a program is offlink under another name, which we must not mistake for the real tool.
pub fn is_offlink(program: &Path) -> bool {
    let Ok(real) = program.canonicalize() else { return false };
    real.ends_with("offlink") || real.ends_with(OWN_LD) || env::current_exe().is_ok_and(|own| own == real)
}

/// Finds a program on `PATH` as a shell does, but skips offlink's own aliases.
pub fn find_real<N: AsRef<OsStr>>(name: N) -> Option<PathBuf> {
    which::which_all(name).ok()?.find(|path| !is_offlink(path))
}
