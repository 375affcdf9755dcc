//! A code object's notes: which GPU it is for, and where each kernel takes its arguments.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use object::LittleEndian;
use object::read::elf::{ElfFile64, ProgramHeader};
use rmpv::Value;
use rustc_hash::FxHashMap;

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Scratch memory is reached through a buffer resource.
    Cdna2,
    Cdna3,
    Rdna3,
}

const PROCESSORS: [(&str, Family); 3] =
    [("gfx90a", Family::Cdna2), ("gfx942", Family::Cdna3), ("gfx1100", Family::Rdna3)];

#[derive(Clone, Debug)]
pub struct Target {
    /// Such as `amdgcn-amd-amdhsa--gfx90a:xnack+`.
    pub id: String,
    pub processor: &'static str,
    pub family: Family,
}

impl Target {
    pub fn usual_wave_size(&self) -> u32 {
        if self.family == Family::Rdna3 { 32 } else { 64 }
    }
}

pub struct Argument {
    pub place: Range<usize>,
    /// Starts with `hidden_` for those that the runtime supplies.
    pub kind: String,
}

pub struct KernelNote {
    pub arguments: Vec<Argument>,
    pub max_threads: u64,
}

/// An image that was linked from parts has a note for each.
fn notes(elf: &Elf) -> Result<Vec<Value>> {
    ensure!(elf.elf_header().e_machine.get(LittleEndian) == object::elf::EM_AMDGPU, "the image is not for amdgcn");
    let mut values = Vec::new();
    for header in elf.elf_program_headers() {
        let Some(mut notes) = header.notes(LittleEndian, elf.data())? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" {
                values.push(rmpv::decode::read_value(&mut note.desc())?);
            }
        }
    }
    Ok(values)
}

pub fn target_of(image: &[u8]) -> Result<Target> {
    let notes = notes(&Elf::parse(image)?)?;
    let id = notes.iter().find_map(|note| note["amdhsa.target"].as_str()).context("the image names no target")?;
    let name = id.split(':').next().and_then(|name| name.rsplit('-').next()).unwrap_or(id);
    let known = PROCESSORS.into_iter().find(|(known, _)| *known == name);
    let (processor, family) =
        known.with_context(|| format!("{name} is not simulated: link for one of {:?}", PROCESSORS.map(|it| it.0)))?;
    // LLVM 23 names the triple's empty field, and libomptarget 22 expects of a GPU that it does not.
    Ok(Target { id: id.replace("-unknown-", "--"), processor, family })
}

/// By the name of the kernel's descriptor.
pub fn kernel_notes(elf: &Elf) -> Result<FxHashMap<String, KernelNote>> {
    fn list<'a>(map: &'a Value, key: &str) -> &'a [Value] {
        map[key].as_array().map_or(&[], Vec::as_slice)
    }
    let lacking = |key: &str| format!("a kernel's metadata lacks {key}");
    let number = |map: &Value, key: &str| map[key].as_u64().with_context(|| lacking(key));
    let text = |map: &Value, key: &str| map[key].as_str().map(String::from).with_context(|| lacking(key));
    let argument = |map: &Value| {
        let (offset, size) = (number(map, ".offset")? as usize, number(map, ".size")? as usize);
        Ok(Argument { place: offset..offset + size, kind: text(map, ".value_kind")? })
    };
    let kernel = |map: &Value| {
        let arguments = list(map, ".args").iter().map(argument).collect::<Result<_>>()?;
        Ok((text(map, ".symbol")?, KernelNote { arguments, max_threads: number(map, ".max_flat_workgroup_size")? }))
    };
    notes(elf)?.iter().flat_map(|note| list(note, "amdhsa.kernels")).map(kernel).collect()
}
