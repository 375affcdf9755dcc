//! Checks what all compilers share: host linkers, the vendors' files, and the cache.

use super::check::{Check, apt_install};
use super::child::ask_offlink;
use crate::cli::Line;
use crate::commands::environment;
use crate::session::output_of;
use crate::toolchain::{self, Installation};
use crate::{cache, cli};
use std::path::PathBuf;
use std::process::Command;

pub fn install_cuda() -> String {
    "python3 -m pip install --no-deps --target ~/cuda 'nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*' \
     'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-cuda-cccl==13.0.*' 'nvidia-curand==10.4.*' \
     && export PATH=~/cuda/nvidia/cu13/bin:$PATH"
        .into()
}

/// Only `ld` can be missing. The others are listed if they are there.
pub fn linkers() -> Vec<Check> {
    let find = cli::names::find_real::<&str>;
    let others = ["ld.lld", "ld.mold", "ld.gold"].map(|name| Some(Check::found(name, find(name)?.display())));
    let default = Check::file("ld", find("ld"), "links need -fuse-ld", apt_install("binutils"));
    [default].into_iter().chain(others.into_iter().flatten()).collect()
}

/// The release of one of CUDA's tools, such as `13.0.88`.
pub fn cuda_release(tool: &str) -> Option<String> {
    let text = output_of(Command::new(toolchain::cuda_tool(tool, None).ok()?).arg("--version")).ok()?;
    Some(text.split_once(", V")?.1.split_whitespace().next()?.into())
}

pub fn cuda() -> Vec<Check> {
    let tool = |name, loss| {
        let path = toolchain::cuda_tool(name, None).ok();
        let mut check = Check::file(name, path, loss, install_cuda());
        check.detail.extend(cuda_release(name).map(|release| format!(" (CUDA {release})")));
        check
    };
    let libdevice = first_file(toolchain::libdevice_places(None));
    vec![
        tool("ptxas", "no links for NVIDIA GPUs"),
        tool("nvlink", "no links for NVIDIA GPUs"),
        tool("fatbinary", "no links of CUDA programs"),
        Check::file("libdevice", libdevice, "no math functions on NVIDIA GPUs", install_cuda()),
    ]
}

pub fn rocm() -> Vec<Check> {
    let ocml = first_file(toolchain::ocml_places(&Installation::find(None, &Line::default())));
    let mut check =
        Check::file("device libraries", ocml, "no math functions on AMD GPUs", apt_install("rocm-device-libs"));
    check.detail.extend(check.ok.then_some(" (for links; each compiler says below whether it takes them)"));
    vec![check]
}

pub fn first_file(places: Vec<PathBuf>) -> Option<PathBuf> {
    places.into_iter().find_map(|place| place.canonicalize().ok())
}

pub fn cache() -> Vec<Check> {
    let elsewhere = |variable| Some(format!("export {variable}=\"$(mktemp -d)\""));
    let shims = match environment::shim_folder() {
        Ok(folder) => Check::found("shim folder", folder.display()),
        Err(error) => Check::lack("shim folder", format_args!("{error:#}"), elsewhere("XDG_CACHE_HOME")),
    };
    let probe = |folder: PathBuf| std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(folder));
    let store = match (ask_offlink(&["cache", "stats", "--json"], None), cache::folder().map(probe)) {
        (Ok(stats), _) if stats["enabled"] == false => Check::found("cache", "turned off by OFFLINK_CACHE"),
        (Ok(stats), Some(Ok(_))) => {
            let size = |key| bytesize::ByteSize(stats[key].as_u64().unwrap_or_default()).display().si();
            let folder = stats["folder"].as_str().unwrap_or_default();
            let team = stats["team_url"].as_str().map(|url| format!(", team cache {url}")).unwrap_or_default();
            Check::found("cache", format_args!("{folder}, {} of {}{team}", size("size_bytes"), size("limit_bytes")))
        }
        (_, Some(Err(error))) => {
            Check::lack("cache", format_args!("cannot write to it: {error}"), elsewhere("OFFLINK_CACHE_DIR"))
        }
        (_, None) => Check::lack("cache", "it has no folder", elsewhere("OFFLINK_CACHE_DIR")),
        (Err(error), _) => Check::lack("cache", error, Some("export OFFLINK_CACHE=off".into())),
    };
    vec![shims, store]
}
