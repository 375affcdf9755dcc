//! HIP: the images in an offload bundle.

use super::entries::Entries;
use super::fat_binary::{self, RegistrationCall, Runtime};
use super::package::Package;
use crate::device::{Environment, LinkedImage};
use crate::format::bundle::{self, BundleEntry, Compression};
use crate::input::IMAGES_PREFIX;
use crate::report::diagnostics;
use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::env;

/// Readers expect a bundle to start with an empty entry for the host, which has this name on every host.
const HOST_ENTRY: &str = "host-x86_64-unknown-linux-gnu-";
/// LLVM's own variable, for programs that must run with an older ROCm.
const VERSION_VARIABLE: &str = "COMPRESSED_BUNDLE_FORMAT_VERSION";

/// How far host code can reach its data in the usual code model. Linkers put the bundle between the two.
const HOSTS_REACH: ByteSize = ByteSize::gib(2);

/// The last, for managed variables, needs an entry's second address.
const CALLS: [RegistrationCall; 3] = [
    RegistrationCall {
        kind: 2,
        function: "RegisterSurface",
        arguments: "ptr %address, ptr %name, ptr %name, i32 signext %data, i32 signext %is_extern",
    },
    RegistrationCall {
        kind: 3,
        function: "RegisterTexture",
        arguments: "ptr %address, ptr %name, ptr %name, i32 signext %data, i32 signext %is_normalized, \
                    i32 signext %is_extern",
    },
    RegistrationCall {
        kind: 1,
        function: "RegisterManagedVar",
        arguments: "ptr %second_address, ptr %address, ptr %name, i64 %size, i32 signext %data",
    },
];

/// `expected` has the names by which objects of the default driver know the bundle and its handle.
pub fn package(
    environment: &Environment,
    images: &[&LinkedImage],
    entries: &Entries,
    expected: &BTreeSet<&str>,
) -> Result<Package> {
    let options = environment.session.options;
    let entry = |image: &&LinkedImage| BundleEntry {
        id: format!("hip-{}--{}", image.target.triple, image.target.arch()),
        payload: image.bytes.clone(),
    };
    let host = BundleEntry { id: HOST_ENTRY.into(), payload: Vec::new() };
    let mut container = bundle::pack(&Vec::from_iter([host].into_iter().chain(images.iter().map(entry))));
    if options.compress {
        let level = options.compression_level.unwrap_or(zstd::DEFAULT_COMPRESSION_LEVEL);
        container = bundle::compress(&container, compression(environment.toolchain.llvm.major)?, level)
            .context("cannot compress the offload bundle")?;
    }
    if container.len() as u64 >= HOSTS_REACH.as_u64() {
        diagnostics::warning(format_args!(
            "the device images take {}, which may put the host's data out of its code's reach ({HOSTS_REACH}): link with \
             --offload-compress, or for fewer GPUs",
            ByteSize(container.len() as u64)
        ));
    }
    let calls = if entries.has_second_address() {
        &CALLS[..]
    } else {
        // Objects of the default driver register their own.
        if expected.is_empty() {
            warn_of_managed_variables(images);
        }
        &CALLS[..2]
    };
    let (descriptor_magic, descriptor_section) = (u32::from_be_bytes(*b"HIPF"), ".hipFatBinSegment");
    let runtime = Runtime { prefix: "__hip", descriptor_magic, descriptor_section, calls, finish: None };
    let alias = |name: &&str| {
        let own = if name.starts_with(IMAGES_PREFIX) { "image.0" } else { "handle" };
        format!("@{name} = hidden alias i8, ptr @offlink.{own}\n")
    };
    let code = fat_binary::code(&runtime, entries) + &String::from_iter(expected.iter().map(alias));
    Ok(Package { containers: vec![container], section: bundle::SECTION, alignment: bundle::ALIGNMENT, code })
}

/// The version that this release's own tools write and read.
fn compression(llvm_major: u32) -> Result<Compression> {
    Ok(match env::var_os(VERSION_VARIABLE).unwrap_or_default().to_str() {
        Some("") if llvm_major < 22 => Compression::Version2,
        Some("2") => Compression::Version2,
        Some("3" | "") => Compression::Version3,
        _ => bail!("{VERSION_VARIABLE} must be 2 or 3"),
    })
}

fn warn_of_managed_variables(images: &[&LinkedImage]) {
    let files: Vec<_> = images.iter().filter_map(|image| object::File::parse(&*image.bytes).ok()).collect();
    let symbols = files.iter().flat_map(|file| file.dynamic_symbols());
    let managed = symbols.filter_map(|symbol| symbol.name_bytes().ok()?.strip_suffix(b".managed"));
    let names: BTreeSet<_> = managed.map(diagnostics::demangle).collect();
    if !names.is_empty() {
        diagnostics::warning(format_args!(
            "clang 19 does not record what is needed to register managed variables, so any use of {} will crash: \
             use clang 20 or later, or leave out --offload-new-driver",
            diagnostics::some_of(names)
        ));
    }
}
