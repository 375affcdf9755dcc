//! Where the vendors keep their math libraries.

use super::cuda::cuda_tool;
use super::installation::Installation;
use crate::cli::path_in;
use std::env;
use std::path::{Path, PathBuf};

/// Where NVIDIA's may be, best first.
pub fn libdevice_places(toolkit: Option<&Path>) -> Vec<PathBuf> {
    let beside_ptxas = cuda_tool("ptxas", toolkit).ok().and_then(|ptxas| ptxas.canonicalize().ok());
    let beside_ptxas = beside_ptxas.map(|ptxas| ptxas.with_file_name("../nvvm/libdevice"));
    let folders = beside_ptxas.into_iter().chain(["/usr/lib/nvidia-cuda-toolkit/libdevice".into()]);
    folders.map(|folder| folder.join("libdevice.10.bc")).collect()
}

/// Where AMD's may be, best first.
pub fn ocml_places(installation: &Installation) -> Vec<PathBuf> {
    let own = ["lib".into(), format!("lib/clang/{}/lib", installation.major.unwrap_or_default())];
    let beside_clang = installation.prefix.iter().flat_map(|prefix| own.iter().map(|lib| prefix.join(lib)));
    let system = ["/opt/rocm".into(), format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into()];
    let roots = path_in("ROCM_PATH").into_iter().chain(beside_clang).chain(system);
    roots.map(|root| root.join("amdgcn/bitcode/ocml.bc")).collect()
}
