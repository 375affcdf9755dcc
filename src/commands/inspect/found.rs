//! What `offlink inspect` tells of one image.

use super::form::CodeForm;
use crate::cli::Line;
use crate::ffi::llvm::{Context, Global};
use crate::format::bitcode;
use crate::format::offload_binary::Image;
use crate::image::{self, Kernel};
use crate::report::diagnostics;
use crate::select::TargetId;
use crate::toolchain::{Release, Toolchain};
use anyhow::Result;
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct FoundImage {
    /// `file` or `archive(member)`.
    pub origin: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
    pub kind: CodeForm,
    /// The arch, or for a CPU the triple.
    pub target: String,
    triple: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    producer: Option<String>,
    size: usize,
    /// None where they cannot be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernels: Option<Vec<Kernel>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    /// The file that `--extract` wrote.
    pub extracted: Option<String>,
    #[serde(skip)]
    pub bytes: &'static [u8],
}

impl FoundImage {
    /// If `image.arch` is empty, the arch is read from the code itself.
    pub fn new(origin: &str, image: &Image<'static>) -> Result<FoundImage> {
        let &Image { triple, arch, payload: bytes, .. } = image;
        let language = image.language.map(|language| language.to_string());
        let kind = CodeForm::of(bytes);
        let (own_arch, producer, kernels) = match kind {
            CodeForm::Bitcode => (
                None,
                bitcode::producer(bytes).map(|name| name.replacen("LLVM", "LLVM ", 1)),
                bitcode_kernels(origin, bytes),
            ),
            CodeForm::Ptx => (None, None, Some(ptx_kernels(bytes))),
            CodeForm::Unknown => (None, None, None),
            _ => image::read(bytes).map(|contents| (contents.arch, contents.producer, Some(contents.kernels)))?,
        };
        let target = TargetId::new(triple, own_arch.as_deref().filter(|_| arch.is_empty()).unwrap_or(arch)).to_string();
        let (origin, triple, size) = (origin.to_owned(), triple.to_owned(), bytes.len());
        Ok(FoundImage { origin, language, kind, target, triple, producer, size, kernels, extracted: None, bytes })
    }
}

/// This needs a libLLVM, which the machine may lack. So a failure is only a warning.
fn bitcode_kernels(origin: &str, bytes: &'static [u8]) -> Option<Vec<Kernel>> {
    let list = || {
        let release = Release::of_bitcode(bytes, origin);
        let context = Context::new(Toolchain::load(release.as_ref(), &Line::default())?.llvm);
        let module = context.open_bitcode(bytes)?;
        let is_kernel = |global: &Global| {
            let is_entry =
                global.is_code() && !global.linkage().is_local() && global.name_starts_with(image::KERNEL_PREFIX);
            !global.is_declaration() && (global.is_gpu_kernel() || is_entry)
        };
        anyhow::Ok(image::sorted(
            module.globals().into_iter().filter(is_kernel).map(|kernel| Kernel::named(&kernel.name())).collect(),
        ))
    };
    list().map_err(|error| diagnostics::warning(format_args!("cannot list the kernels of {origin}: {error:#}"))).ok()
}

fn ptx_kernels(ptx: &[u8]) -> Vec<Kernel> {
    let text = String::from_utf8_lossy(ptx);
    let declarations = text.lines().filter(|line| line.starts_with('.') && !line.starts_with(".extern"));
    let names = declarations.filter_map(|line| line.split_once(".entry ")?.1.split(['(', ' ']).next());
    image::sorted(names.map(|name| Kernel::named(name.as_bytes())).collect())
}

impl fmt::Display for FoundImage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let FoundImage { origin, target, size, .. } = self;
        let language = self.language.as_ref().map(|language| format!("{language} ")).unwrap_or_default();
        let mut heading =
            format!("{origin}: {language}{} for {target}, {size} bytes", self.kind.name_and_extension().0);
        heading
            .extend(self.kernels.as_ref().map(|kernels| format!(", {}", diagnostics::count(kernels.len(), "kernel"))));
        heading.extend(self.producer.as_ref().map(|producer| format!(", from {producer}")));
        writeln!(f, "{}", diagnostics::printable(&heading))?;
        self.extracted.iter().try_for_each(|path| writeln!(f, "  written to {path}"))?;
        self.kernels
            .iter()
            .filter(|kernels| !kernels.is_empty())
            .try_for_each(|kernels| f.write_str(&image::table(kernels)))
    }
}
