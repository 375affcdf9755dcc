//! One host object: the device images in it, its symbols, and the compiler that made it.

use super::default_driver;
use super::entry_tables::{self, ENTRY_PREFIX, EntryTable};
use super::file::Member;
use super::symbols::{DAMAGED, Symbols};
use crate::cli::Line;
use crate::ffi::llvm::{Context, Module};
use crate::format::offload_binary::{self, Image, SECTION};
use crate::format::{Format, bitcode, bundle, fat_binary};
use crate::toolchain::{Release, Toolchain, major_in};
use anyhow::{Context as _, Result, anyhow};
use memchr::memmem;
use object::{Architecture, Object, ObjectKind, ObjectSection, SectionFlags, elf};
use std::borrow::Cow;
use std::collections::BTreeSet;

const OFFLOADING_TYPE: elf::SectionType = elf::SectionType(0x6fff_4c0b);
/// The variable that holds the images in a `-flto` object. Bitcode has its name as plain text, so a search for that
/// tells without LLVM whether there are any.
const EMBEDDING_VARIABLE: &[u8] = b"llvm.embedded.object";
const BUNDLED_BITCODE: &str = "HIP's default driver compiled it with -flto, which only that driver can link: compile it \
                               with --offload-new-driver or without -flto, or link with --no-offload-new-driver";

pub struct HostObject {
    pub origin: String,
    pub images: Vec<Image<'static>>,
    bytes: &'static [u8],
    has_linked_images: bool,
    /// Whether HIP's default driver compiled it.
    pub(super) is_from_default_driver: bool,
}

impl HostObject {
    pub fn read(member: Member, line: &Line) -> Result<HostObject> {
        let Member { origin, bytes, is_in_archive } = member;
        let mut object =
            HostObject { origin, images: Vec::new(), bytes, has_linked_images: false, is_from_default_driver: false };
        match Format::of(bytes) {
            Format::Elf => object.read_sections(),
            Format::Bitcode if memmem::find(bytes, EMBEDDING_VARIABLE).is_some() => object.read_bitcode(line),
            Format::OffloadBinary => object.add_images(bytes),
            Format::Bundle if !is_in_archive => Err(anyhow!(BUNDLED_BITCODE)),
            _ => Ok(()),
        }
        .with_context(|| object.origin.clone())?;
        Ok(object)
    }

    fn elf(&self) -> Result<object::File<'static>> {
        object::File::parse(self.bytes).context(DAMAGED)
    }

    fn read_sections(&mut self) -> Result<()> {
        let file = self.elf()?;
        if file.kind() != ObjectKind::Relocatable {
            return Ok(());
        }
        for section in file.sections() {
            let SectionFlags::Elf { sh_type, sh_flags } = section.flags() else { continue };
            if let Some(image) =
                sh_flags.contains(elf::SHF_EXCLUDE).then(|| default_driver::bundled_image(&section)).flatten()
            {
                self.is_from_default_driver = true;
                self.images.push(image);
            }
            // With -fno-integrated-as, the section has the name but not the type.
            if sh_type != OFFLOADING_TYPE && section.name() != Ok(SECTION) {
                continue;
            }
            // Images that are loaded with the program have been linked already.
            if sh_flags.contains(elf::SHF_ALLOC) {
                self.has_linked_images |= section.name() == Ok(SECTION);
            } else {
                self.add_images(section.data().context(DAMAGED)?)?;
            }
        }
        Ok(())
    }

    fn read_bitcode(&mut self, line: &Line) -> Result<()> {
        let context = self.llvm_context(line)?;
        for module in self.open_modules(&context)? {
            module
                .section_contents(SECTION)
                .into_iter()
                .try_for_each(|bytes| self.add_images(bytes.to_vec().leak()))?;
        }
        Ok(())
    }

    fn open_modules<'c>(&self, context: &'c Context) -> Result<Vec<Module<'c>>> {
        let open = |module| match module {
            Cow::Borrowed(bytes) => context.open_bitcode(bytes),
            Cow::Owned(bytes) => context.open_bitcode(Vec::leak(bytes)),
        };
        let why = || bitcode::why_unreadable(self.bytes, context.llvm().version);
        bitcode::modules(self.bytes).into_iter().map(open).collect::<Result<_>>().with_context(why)
    }

    fn llvm_context(&self, line: &Line) -> Result<Context> {
        let release = Release::of_bitcode(self.bytes, &self.origin);
        Ok(Context::new(Toolchain::load(release.as_ref(), line)?.llvm))
    }

    fn add_images(&mut self, bytes: &'static [u8]) -> Result<()> {
        self.images.extend(offload_binary::parse(bytes).context("the embedded device code is damaged; rebuild it")?);
        Ok(())
    }

    pub fn is_bitcode(&self) -> bool {
        Format::of(self.bytes) == Format::Bitcode
    }

    /// Whether nvcc made it, with device code that only nvlink can read.
    pub fn is_nvccs(&self) -> bool {
        self.elf().is_ok_and(|file| file.section_by_name(fat_binary::RELOCATABLE_SECTION).is_some())
    }

    /// Whether an offload linker made this object to register the device code of the whole link.
    pub fn is_registration(&self) -> bool {
        self.has_linked_images
            || [".cuda.image.wrapper", ".hip.image.wrapper"].iter().any(|mark| self.origin.contains(mark))
    }

    /// The symbols that an object of HIP's default driver expects from the link.
    pub fn expected_registration(&self) -> Vec<&'static str> {
        let file = self.is_from_default_driver.then(|| self.elf().ok()).flatten();
        file.map(|file| default_driver::registration_symbols(&file, false)).unwrap_or_default()
    }

    /// The registration symbols that the object defines, because it holds the images of an earlier device link.
    pub(super) fn given_registration(&self) -> Vec<&'static str> {
        let has_images = |file: &object::File| {
            file.kind() == ObjectKind::Relocatable && file.section_by_name(bundle::SECTION).is_some()
        };
        self.elf()
            .ok()
            .filter(has_images)
            .map(|file| default_driver::registration_symbols(&file, true))
            .unwrap_or_default()
    }

    /// The newest LLVM that its bitcode or its `.comment` names.
    pub fn release(&self) -> Option<Release> {
        let of_bitcode = [self.bytes].into_iter().chain(self.images.iter().map(|image| image.payload));
        let major = of_bitcode.filter_map(bitcode::llvm_major).max().or_else(|| self.release_in_comment())?;
        Some(Release { major, origin: self.origin.clone() })
    }

    fn release_in_comment(&self) -> Option<u32> {
        let comment = String::from_utf8_lossy(self.elf().ok()?.section_by_name(".comment")?.data().ok()?);
        comment.split('\0').filter_map(major_in).max()
    }

    pub fn triple(&self) -> Option<&'static str> {
        match self.elf().ok()?.architecture() {
            Architecture::X86_64 => Some("x86_64-unknown-linux-gnu"),
            Architecture::Aarch64 => Some("aarch64-unknown-linux-gnu"),
            Architecture::PowerPc64 => Some("powerpc64le-unknown-linux-gnu"),
            _ => None,
        }
    }

    /// The kernels and variables that its host code expects on each device.
    pub fn offload_entries(&self, line: &Line) -> Result<BTreeSet<Box<[u8]>>> {
        Ok(self
            .symbols(line)?
            .defined
            .iter()
            .filter_map(|(name, _)| name.strip_prefix(ENTRY_PREFIX))
            .map(Box::from)
            .collect())
    }

    /// The tables that list the object's kernels and variables, other than any that it registers itself.
    pub fn entry_tables(&self, line: &Line) -> Result<BTreeSet<EntryTable>> {
        let read = || match Format::of(self.bytes) {
            Format::Elf if self.elf()?.kind() == ObjectKind::Relocatable => entry_tables::of_elf(&self.elf()?),
            Format::Bitcode if memmem::find(self.bytes, b"offloading.entry.").is_some() => {
                entry_tables::of_bitcode(&self.open_modules(&self.llvm_context(line)?)?)
            }
            _ => Ok(BTreeSet::new()),
        };
        read().with_context(|| self.origin.clone())
    }

    pub fn symbols(&self, line: &Line) -> Result<Symbols> {
        match Format::of(self.bytes) {
            Format::Elf => self.elf().and_then(|file| Symbols::of_elf(&file)),
            Format::Bitcode => self.bitcode_symbols(line),
            _ => Ok(Symbols::default()),
        }
        .with_context(|| self.origin.clone())
    }

    fn bitcode_symbols(&self, line: &Line) -> Result<Symbols> {
        let context = match Toolchain::loaded() {
            Some(loaded) if bitcode::llvm_major(self.bytes) > Some(loaded.llvm.major) => {
                return Ok(Symbols { is_opaque: true, ..Symbols::default() });
            }
            Some(loaded) => Context::new(loaded.llvm),
            None => self.llvm_context(line)?,
        };
        Ok(Symbols::of_bitcode(&self.open_modules(&context)?))
    }
}
