//! Finds NVIDIA's tools.

use crate::cli::path_in;
use crate::report::diagnostics;
use anyhow::{Result, anyhow};
use std::path::{Path, PathBuf};

/// Finds `ptxas`, `nvlink` or `fatbinary`. A toolkit that the line names is the only one tried: another may not read
/// its PTX.
pub fn cuda_tool(name: &str, toolkit: Option<&Path>) -> Result<PathBuf> {
    let inside = |toolkit: &Path| toolkit.join("bin").join(name);
    let places: Vec<_> = match toolkit {
        Some(toolkit) => vec![inside(toolkit)],
        None => {
            let chosen = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(path_in).map(|path| inside(&path));
            chosen.chain([name.into(), inside("/usr/local/cuda".as_ref())]).collect()
        }
    };
    places.iter().find_map(|place| which::which(place).ok()).ok_or_else(|| {
        let on_path = if toolkit.is_none() { ", on PATH too" } else { "" };
        anyhow!(
            "cannot find {name}: install the CUDA toolkit (or pip's nvidia-cuda-nvcc), and name its folder with \
             --cuda-path. Looked for{on_path}:{}",
            diagnostics::places(&places)
        )
    })
}
