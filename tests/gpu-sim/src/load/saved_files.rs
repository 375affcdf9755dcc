//! The files that `--save-temps` leaves, from offlink and from clang-linker-wrapper.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::cubin::{ELF_HEADER_SIZE, definitions};
use super::ptx_file::PtxFile;

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// The PTX files of the link that wrote `image`, in nvlink's order.
pub fn find_ptx(folder: &Path, image: &[u8]) -> Result<Vec<PtxFile>> {
    let folder = Folder::list(folder)?;
    // Links with different output names can leave identical images, and any of them will do.
    let mut saved = folder.names.iter().filter_map(|name| Some((name, name.strip_suffix(".img")?)));
    let (_, stem) = saved.find(|(name, _)| folder.holds_cubin(name, image)).with_context(|| {
        let place = folder.path.display();
        format!("no .img file in {place} matches the program's image: link with -Wl,--save-temps, and run the program from the folder of that link")
    })?;
    let names = match stem.rsplit_once(".nvptx64.") {
        Some((output, arch)) => folder.stock_files(output, arch, image)?,
        None => folder.offlink_files(stem)?,
    };
    ensure!(!names.is_empty(), "no PTX was saved with {stem}.img");
    let read = |name: String| Ok(PtxFile { text: String::from_utf8_lossy(&folder.read(&name)?).into_owned(), name });
    names.into_iter().map(read).collect()
}

struct Folder<'a> {
    path: &'a Path,
    /// Sorted.
    names: Vec<String>,
}

impl<'a> Folder<'a> {
    fn list(path: &'a Path) -> Result<Self> {
        let entries = fs::read_dir(path).with_context(|| format!("cannot list {}", path.display()))?;
        let mut names: Vec<_> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        names.sort();
        Ok(Self { path, names })
    }

    fn offlink_files(&self, stem: &str) -> Result<Vec<String>> {
        let mut files = self.numbered(&format!("{stem}.part"), ".ptx");
        for cubin in self.numbered(&format!("{stem}.input"), ".cubin") {
            files.push(self.ptx_of_cubin(&cubin)?);
        }
        Ok(files)
    }

    /// The stock wrapper names a ready-made cubin after its object file alone, so the image's symbols have to tell which
    /// ones were part of this link.
    fn stock_files(&self, output: &str, arch: &str, image: &[u8]) -> Result<Vec<String>> {
        let exports = |cubin: &[u8]| -> Result<FxHashSet<String>> {
            let exported = definitions(cubin)?.into_iter().filter(|each| each.is_exported).map(|each| each.name);
            // Every cubin has the runtime's variables.
            Ok(exported.filter(|name| !name.starts_with("__omp_rtl_")).map(String::from).collect())
        };
        let (mut files, mut unexplained) = (Vec::new(), exports(image)?);
        // Release 19 names the result of LTO in the first way, and 22 in the second.
        for (target, extension) in [(TRIPLE, "o"), ("nvptx64", "cubin")] {
            let merged = format!("{output}.{target}.{arch}");
            if self.has(&format!("{merged}.s")) {
                files.push(format!("{merged}.s"));
                unexplained = &unexplained - &exports(&self.read(&format!("{merged}.{extension}"))?)?;
            }
        }
        let suffix = format!("-{TRIPLE}-{arch}.o");
        for name in self.names.iter().filter(|name| name.ends_with(&suffix) && !name.contains("-openmp-nvptx64")) {
            let Ok(own) = exports(&self.read(name)?) else { continue };
            if !own.is_disjoint(&unexplained) {
                files.push(self.ptx_of_cubin(name)?);
                unexplained = &unexplained - &own;
            }
        }
        Ok(files)
    }

    /// `clang -save-temps` leaves a cubin and its PTX side by side.
    fn ptx_of_cubin(&self, cubin: &str) -> Result<String> {
        let bytes = self.read(cubin)?;
        let copies = self.names.iter().filter(|name| self.holds_cubin(name, &bytes));
        let mut beside = copies.filter_map(|copy| Some(format!("{}.s", copy.rsplit_once('.')?.0)));
        beside.find(|name| self.has(name)).with_context(|| {
            format!("no PTX for the ready-made {cubin}: compile it in {} with -save-temps", self.path.display())
        })
    }

    /// The names that consist of `prefix`, a number and `suffix`, by number.
    fn numbered(&self, prefix: &str, suffix: &str) -> Vec<String> {
        let number = |name: &str| name.strip_prefix(prefix)?.strip_suffix(suffix)?.parse::<u32>().ok();
        let mut names: Vec<_> = self.names.iter().filter(|name| number(name).is_some()).cloned().collect();
        names.sort_by_key(|name| number(name));
        names
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|each| each == name)
    }

    /// The header is left out of the comparison, since registration may have rewritten it.
    fn holds_cubin(&self, name: &str, bytes: &[u8]) -> bool {
        fs::metadata(self.path.join(name)).is_ok_and(|file| file.len() == bytes.len() as u64)
            && self.read(name).is_ok_and(|contents| contents.get(ELF_HEADER_SIZE..) == bytes.get(ELF_HEADER_SIZE..))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }
}
