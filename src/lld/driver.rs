//! HIP's default driver gives `lld` only temporary files. The driver's own command line has the names that the user
//! knows, so they are read from there.

use crate::cli::response;
use crate::toolchain;
use regex::Regex;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// `main-gfx90a-1f2e3d.o` for an object, and `libbc-NAME-amdgcn-gfx90a-1f2e3d.a(MEMBER-hip-amdgcn-….bc)` for a library.
static TEMPORARY: LazyLock<Regex> = LazyLock::new(|| {
    let library = r"libbc-(?<library>[^/]*)-amdgcn-gfx[^/]*\.a\((?<member>.*)-hip[^-]*-amdgcn-.*\)";
    Regex::new(&format!(r"/(?:{library}|(?<stem>[^/]*?)(?:-gfx[^/]*)?-[0-9a-f]{{6}}\.(?:o|bc))$"))
        .expect("a valid pattern")
});

/// Read on first use, since most lines go straight to the real lld.
pub struct Driver(LazyCell<DriversLine>);

struct DriversLine {
    output: Option<PathBuf>,
    /// Each input by its file name up to the first dot. None where several have the same.
    inputs: BTreeMap<String, Option<PathBuf>>,
}

impl Driver {
    pub fn calling() -> Driver {
        Driver(LazyCell::new(|| {
            DriversLine::new(&response::peek(&toolchain::compilers_arguments()).unwrap_or_default())
        }))
    }

    /// None if no compiler called us.
    pub fn output(&self) -> Option<PathBuf> {
        self.0.output.clone()
    }

    /// The user's name for one of the driver's temporary files.
    pub fn users_name(&self, origin: &str) -> String {
        self.0.users_name(origin)
    }
}

impl DriversLine {
    fn new(words: &[OsString]) -> DriversLine {
        let named = words.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| PathBuf::from(&pair[1]));
        let output = named.or_else(|| (!words.is_empty()).then(|| "a.out".into()));
        let mut inputs = BTreeMap::<_, Option<PathBuf>>::new();
        for path in words.iter().map(Path::new).filter(|&path| Some(path) != output.as_deref() && path.is_file()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = name.split('.').next().unwrap_or_default().to_owned();
            inputs.entry(stem).and_modify(|known| *known = None).or_insert_with(|| Some(path.into()));
        }
        DriversLine { output, inputs }
    }

    fn users_name(&self, origin: &str) -> String {
        let Some(found) = TEMPORARY.captures(origin) else { return origin.into() };
        match found.name("stem").map(|stem| stem.as_str()) {
            Some(stem) => {
                self.inputs.get(stem).and_then(Option::as_ref).map_or(stem.into(), |path| path.display().to_string())
            }
            // For `-lNAME`, the driver keeps just the name.
            None if !found["library"].ends_with(".a") => format!("lib{}.a({})", &found["library"], &found["member"]),
            None => format!("{}({})", &found["library"], &found["member"]),
        }
    }
}
