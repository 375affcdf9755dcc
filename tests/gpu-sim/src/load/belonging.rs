//! Checks that saved PTX is what a cubin was made from.

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cubin::{Definition, definitions};
use super::ptx_file::ParsedFile;
use crate::ptx::{Linkage, Space};

/// The PTX must define all that the image does, with the same sizes, and no other kernel.
/// It may define other functions and variables, since nvlink drops unused ones.
pub fn check_belongs(files: &[ParsedFile], image: &[u8]) -> Result<()> {
    let in_image = definitions(image)?;
    let kernels: FxHashSet<_> = in_image.iter().filter(|each| each.is_kernel).map(|kernel| kernel.name).collect();

    let mut in_ptx = FxHashMap::<&str, Vec<Option<usize>>>::default();
    for ParsedFile { name: file, module } in files {
        for function in &module.functions {
            let name = function.name;
            ensure!(
                !function.is_kernel || kernels.contains(name),
                "{file} defines kernel {name}, which the image lacks"
            );
            in_ptx.entry(name).or_default().push(None);
        }
        for alias in &module.aliases {
            in_ptx.entry(alias.name).or_default().push(None);
        }
        for variable in module.variables.iter().filter(|v| v.linkage != Linkage::Extern || v.space == Space::Shared) {
            in_ptx.entry(variable.name).or_default().push(Some(variable.size));
        }
    }
    for Definition { name, variable_size, .. } in in_image {
        let sizes = in_ptx.get(name).with_context(|| format!("the image defines {name}, which the PTX lacks"))?;
        ensure!(sizes.contains(&variable_size), "{name} has another size in the PTX than in the image");
    }
    Ok(())
}
