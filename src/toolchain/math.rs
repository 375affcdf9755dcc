//! Where the vendors keep their math libraries.

use super::{Installation, cuda_tool};
use std::env;
use std::path::{Path, PathBuf};

pub fn libdevice_places(toolkit: Option<&Path>) -> Vec<PathBuf> {
    let beside_ptxas = cuda_tool("ptxas", toolkit).ok().and_then(|ptxas| ptxas.canonicalize().ok());
    let beside_ptxas = beside_ptxas.map(|ptxas| ptxas.with_file_name("../nvvm/libdevice"));
    let folders = beside_ptxas.into_iter().chain(["/usr/lib/nvidia-cuda-toolkit/libdevice".into()]);
    folders.map(|folder| folder.join("libdevice.10.bc")).collect()
}

pub fn ocml_places(installation: &Installation) -> Vec<PathBuf> {
    let own = ["lib".into(), format!("lib/clang/{}/lib", installation.major.unwrap_or_default())];
    let beside_clang = installation.prefix.iter().flat_map(|prefix| own.iter().map(|lib| prefix.join(lib)));
    let system = ["/opt/rocm".into(), format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into()];
    let roots = env::var_os("ROCM_PATH").map(PathBuf::from).into_iter().chain(beside_clang).chain(system);
    roots.map(|root| root.join("amdgcn/bitcode/ocml.bc")).collect()
}
