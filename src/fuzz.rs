//! Each parser, as the targets in `fuzz/` call it. A refusal is fine; a panic, a hang or a huge allocation is not.

use crate::cli::{self, Line, Mode, response};
use crate::format::{Format, archive, bitcode, bundle, fat_binary, offload_binary, script};
use crate::image;
use crate::input::{HostObject, Member};

pub fn text(bytes: &[u8]) {
    let _ = script::parse(bytes);
    let Ok(words) = response::split(bytes) else { return };
    assert_eq!(response::split(&response::join(words.iter().map(AsRef::as_ref))).unwrap(), words);
    if let Ok(options) = cli::parse(Mode::Wrapper, &words) {
        Line::parse(&options.host_arguments);
    }
}

pub fn objects(bytes: &'static [u8]) {
    let _ = archive::references(bytes);
    let members = archive::members(bytes).unwrap_or_default().into_iter().map(|member| member.bytes);
    // LLVM reads bitcode, and the test of a crash inside it is elsewhere.
    for bytes in members.chain([bytes]).filter(|bytes| Format::of(bytes) != Format::Bitcode) {
        let (member, line) = (Member { origin: String::new(), bytes, is_in_archive: false }, Line::default());
        if let Ok(object) = HostObject::read(member, &line) {
            let _ = (object.release(), object.triple(), object.offload_entries(&line));
        }
    }
}

pub fn containers(bytes: &[u8]) {
    let _ = (bitcode::llvm_major(bytes), bitcode::modules(bytes), bitcode::has_section_attributes(bytes));
    let _ = (offload_binary::parse(bytes), fat_binary::parse(bytes));
    for entry in bundle::parse(bytes).iter().flatten() {
        let _ = entry.target();
    }
}

pub fn images(bytes: &[u8]) {
    if let Ok(contents) = image::read(bytes) {
        // A heading, the kernels, and advice for each of their limits.
        let limits = std::collections::BTreeSet::from_iter(contents.kernels.iter().filter_map(|kernel| kernel.limit));
        assert_eq!(image::table(&contents.kernels).lines().count(), 1 + contents.kernels.len() + limits.len());
    }
}
