//! Objects that HIP's default driver compiled with `-fgpu-rdc`. Each has a section of bitcode for each GPU, and
//! registers its own kernels, with images and a handle that it expects under symbols of its own.

use crate::format::bundle;
use crate::format::offload_binary::{Image, Language};
use object::{Object, ObjectSection, ObjectSymbol};

/// In a symbol's name, each of these prefixes is followed by the file's ID.
pub const IMAGES_PREFIX: &str = "__hip_fatbin";
const HANDLE_PREFIX: &str = "__hip_gpubin_handle";

/// The bitcode in the section, if its name says that it is for a GPU.
pub fn bundled_image(section: &object::Section<'static, '_>) -> Option<Image<'static>> {
    let id = str::from_utf8(section.name_bytes().ok()?.strip_prefix(bundle::MAGIC)?).ok()?;
    let ((triple, arch), payload) = (bundle::target_of(id)?, section.data().ok()?);
    Some(Image { triple, arch, features: Vec::new(), language: Some(Language::Hip), payload })
}

/// The symbols with these prefixes that the object defines if `are_defined`, and otherwise those that it expects.
pub fn registration_symbols(file: &object::File<'static>, are_defined: bool) -> Vec<&'static str> {
    let is_one = |name: &&str| {
        [IMAGES_PREFIX, HANDLE_PREFIX].iter().any(|prefix| name.starts_with(prefix))
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let symbols = file.symbols().filter(|symbol| symbol.is_global() && symbol.is_undefined() != are_defined);
    symbols.filter_map(|symbol| symbol.name().ok()).filter(is_one).collect()
}
