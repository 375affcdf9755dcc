//! One host object: the device images in it, its symbols, and the compiler that made it.

use super::Member;
use super::default_driver;
use super::entry_tables::{self, ENTRY_PREFIX, EntryTable};
use super::resolve::{Strength, Symbols};
use crate::cli::Line;
use crate::ffi::llvm::{Context, Linkage, Module};
use crate::format::offload_binary::{self, Image, SECTION};
use crate::format::{Format, bitcode};
use crate::toolchain::{Release, Toolchain};
use anyhow::{Context as _, Result, anyhow};
use memchr::memmem;
use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SymbolKind, elf};
use std::borrow::Cow;
use std::collections::BTreeSet;

const OFFLOADING_TYPE: elf::SectionType = elf::SectionType(0x6fff_4c0b);
/// The variable that holds the images in a `-flto` object. Names are plain text in bitcode; contents are not.
const EMBEDDING_VARIABLE: &[u8] = b"llvm.embedded.object";
const DAMAGED: &str = "the object is damaged; rebuild it";
const BUNDLED_BITCODE: &str = "HIP's default driver compiled it with -flto, which only that driver can link: compile it \
                               with --offload-new-driver or without -flto, or link with --no-offload-new-driver";

pub struct HostObject {
    pub origin: String,
    pub images: Vec<Image<'static>>,
    bytes: &'static [u8],
    has_linked_images: bool,
    /// Whether HIP's default driver compiled it.
    pub(super) is_default_drivers: bool,
}

impl HostObject {
    pub fn read(member: Member, line: &Line) -> Result<HostObject> {
        let Member { origin, bytes, is_in_archive } = member;
        let mut object =
            HostObject { origin, images: Vec::new(), bytes, has_linked_images: false, is_default_drivers: false };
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
                self.is_default_drivers = true;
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
        let release = bitcode::llvm_major(self.bytes).map(|major| Release { major, origin: self.origin.clone() });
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
        self.elf().is_ok_and(|file| file.section_by_name("__nv_relfatbin").is_some())
    }

    /// Whether an offload linker made this object to register the device code of the whole link.
    pub fn is_registration(&self) -> bool {
        self.has_linked_images
            || [".cuda.image.wrapper", ".hip.image.wrapper"].iter().any(|mark| self.origin.contains(mark))
    }

    /// The symbols that an object of HIP's default driver expects from the link.
    pub fn expected_registration(&self) -> Vec<&'static str> {
        let file = self.is_default_drivers.then(|| self.elf().ok()).flatten();
        file.map(|file| default_driver::registration_symbols(&file, false)).unwrap_or_default()
    }

    /// The registration symbols that the object defines, because it holds the images of an earlier device link.
    pub(super) fn given_registration(&self) -> Vec<&'static str> {
        let has_images = |file: &object::File| {
            file.kind() == ObjectKind::Relocatable && file.section_by_name(".hip_fatbin").is_some()
        };
        self.elf()
            .ok()
            .filter(has_images)
            .map(|file| default_driver::registration_symbols(&file, true))
            .unwrap_or_default()
    }

    pub fn release(&self) -> Option<Release> {
        let of_bitcode = [self.bytes].into_iter().chain(self.images.iter().map(|image| image.payload));
        let major = of_bitcode.filter_map(bitcode::llvm_major).max().or_else(|| self.release_in_comment())?;
        Some(Release { major, origin: self.origin.clone() })
    }

    fn release_in_comment(&self) -> Option<u32> {
        const BEFORE: &str = "lang version ";
        let comment = String::from_utf8_lossy(self.elf().ok()?.section_by_name(".comment")?.data().ok()?);
        comment.split(BEFORE).skip(1).filter_map(|version| version.split('.').next()?.parse().ok()).max()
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
            Format::Elf => self.elf_symbols(),
            Format::Bitcode => self.bitcode_symbols(line),
            _ => Ok(Symbols::default()),
        }
        .with_context(|| self.origin.clone())
    }

    fn elf_symbols(&self) -> Result<Symbols> {
        let file = self.elf()?;
        let mut symbols = Symbols { is_shared: file.kind() == ObjectKind::Dynamic, ..Symbols::default() };
        let table = if symbols.is_shared { file.dynamic_symbols() } else { file.symbols() };
        let versions = match &file {
            object::File::Elf64(elf) => elf.elf_section_table().versions(elf.endian(), self.bytes)?,
            _ => None,
        };
        // Old versions, such as glibc's `step`, answer only programs that were linked against them.
        let is_old =
            |index| versions.as_ref().is_some_and(|table| table.version_index(file.endianness(), index).is_hidden());
        for symbol in table.filter(|symbol| symbol.is_global()) {
            let name = symbol.name_bytes().context(DAMAGED)?;
            symbols.is_opaque |= name == b"__gnu_lto_slim";
            if !symbol.is_undefined() {
                // `name@@version` is the default version of `name`.
                let name = &name[..memmem::find(name, b"@@").unwrap_or(name.len())];
                let strength = Strength::new(symbol.is_common(), symbol.is_weak(), symbol.kind() == SymbolKind::Text);
                symbols.defined.extend((!is_old(symbol.index())).then_some((name.into(), strength)));
            } else if !symbol.is_weak() {
                symbols.undefined.push(name.into());
            }
        }
        Ok(symbols)
    }

    fn bitcode_symbols(&self, line: &Line) -> Result<Symbols> {
        let context = match Toolchain::loaded() {
            Some(loaded) if bitcode::llvm_major(self.bytes) > Some(loaded.llvm.major) => {
                return Ok(Symbols { is_opaque: true, ..Symbols::default() });
            }
            Some(loaded) => Context::new(loaded.llvm),
            None => self.llvm_context(line)?,
        };
        let modules = self.open_modules(&context)?;
        let mut symbols = Symbols::default();
        for global in modules.iter().flat_map(Module::globals) {
            let name = global.name().into_vec().into();
            match global.linkage() {
                Linkage::Internal | Linkage::Private | Linkage::ExternalWeak => {}
                Linkage::AvailableExternally => symbols.undefined.push(name),
                _ if global.is_declaration() => symbols.undefined.push(name),
                linkage => {
                    let strength =
                        Strength::new(linkage == Linkage::Common, linkage != Linkage::External, global.is_code());
                    symbols.defined.push((name, strength));
                }
            }
        }
        Ok(symbols)
    }
}
