//! Loads, stores and atomics. CDNA and RDNA spell them differently, but both names are made of the same few words.

use anyhow::{Context as _, Result, ensure};

use super::decoder::{Decoder, unknown};
use super::formulas::operation;
use super::number::{Operation, binary, ternary, type_named};
use super::step::{Step, step};
use crate::alu::integer::{decrement, increment};
use crate::amdgcn::access::{Context, SCRATCH_BASE, SCRATCH_RESOURCE, is_private, scratch_offset, unset_register};
use crate::amdgcn::metadata::Family;
use crate::amdgcn::operand::{Operand, Place};
use crate::amdgcn::syntax::Statement;
use crate::amdgcn::wave::{FLAT_SCRATCH, UNSET, Wave};
use crate::memory::address::{LOCAL, SHARED, WINDOW_MASK, stray};
use crate::memory::read_value;
use crate::ptx::{Kind, Type};

const MODIFIERS: [&str; 11] = ["offset", "offset0", "offset1", "offen", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt"];

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Flat {
        needs_scratch_base: bool,
    },
    Global,
    Lds,
    Scratch,
    /// Scratch memory, through the resource in these scalar registers.
    Buffer(usize),
}

#[derive(Clone, Copy)]
struct Address {
    space: Space,
    vector: Operand,
    scalar: Operand,
    offset: u64,
}

impl Address {
    /// Leaves each lane's flat address in `context.sources[2]`.
    #[inline]
    fn compute(&self, wave: &Wave, context: &mut Context) -> Result<()> {
        context.counts.memory_accesses += 1;
        let (active, mut start) = (wave.active(), self.scalar.scalar(wave));
        let own_scratch = SCRATCH_BASE + scratch_offset(wave);
        if let Space::Buffer(first) = self.space {
            let resource = u128::from(wave.pair(first + 2)) << 64 | u128::from(wave.pair(first));
            let into_own = resource.wrapping_sub(SCRATCH_RESOURCE + u128::from(own_scratch)).wrapping_add(start.into());
            ensure!(into_own >> 32 == 0, "the buffer resource is not that of the wave's scratch memory");
            // The lanes' bytes are interleaved, so this offset counts those of all lanes.
            start = (i64::from(into_own as i32) / wave.size as i64) as u64;
        }
        self.vector.read(wave, active.span(), &mut context.sources[2]);
        let addresses = &mut context.sources[2];
        addresses[active.span()].iter_mut().for_each(|it| *it = it.wrapping_add(start).wrapping_add(self.offset));
        let window = match self.space {
            Space::Flat { needs_scratch_base } => {
                let is_ready = !needs_scratch_base || wave.pair(FLAT_SCRATCH) == own_scratch;
                let uses_scratch = || active.into_iter().any(|lane| is_private(addresses[lane]));
                ensure!(is_ready || !uses_scratch(), "flat access to scratch memory, but FLAT_SCRATCH is not set up");
                return Ok(());
            }
            Space::Global => {
                let misplaced =
                    active.map(|lane| addresses[lane]).find(|it| matches!(it & WINDOW_MASK, SHARED | LOCAL));
                return misplaced.map_or(Ok(()), |address| Err(stray(address)));
            }
            Space::Lds => SHARED,
            Space::Scratch | Space::Buffer(_) => LOCAL,
        };
        addresses[active.span()].iter_mut().for_each(|it| *it = window | u64::from(*it as u32));
        Ok(())
    }
}

/// What one access moves for each lane.
#[derive(Clone, Copy)]
struct Shape {
    bytes: usize,
    is_signed: bool,
    /// If it fills or takes only half of a register, that half's first bit.
    half: Option<u32>,
}

impl Shape {
    fn of(words: &[&str]) -> Option<Self> {
        let (bytes, is_signed) = words.iter().find_map(|word| {
            Some(match *word {
                "byte" | "ubyte" | "b8" | "u8" => (1, false),
                "sbyte" | "i8" => (1, true),
                "short" | "ushort" | "b16" | "u16" => (2, false),
                "sshort" | "i16" => (2, true),
                "dword" => (4, false),
                _ if word.starts_with("dwordx") => (4 * word[6..].parse::<usize>().ok()?, false),
                _ => (word.strip_prefix('b')?.parse::<usize>().ok()? / 8, false),
            })
        })?;
        let is_known = |word: &str| ["d16", "hi", "2addr", "stride64"].contains(&word);
        let half = words.contains(&"d16").then_some(if words.contains(&"hi") { 16 } else { 0 });
        (words.iter().filter(|word| !is_known(word)).count() == 1).then_some(Self { bytes, is_signed, half })
    }
}

/// One access of an instruction: its offset from the address, and its first register. `ds_read2` and its like have two.
type Piece = (u64, usize);

fn in_lane(lane: usize) -> impl FnOnce() -> String {
    move || format!("lane {lane}")
}

fn load(address: Address, shape: Shape, pieces: Vec<Piece>) -> Result<Step> {
    let narrow = Type::integer_of(8 * shape.bytes.min(4) as u8, shape.is_signed);
    step(move |wave, context| {
        address.compute(wave, context)?;
        for &(offset, first) in &pieces {
            for lane in wave.active() {
                let (mut bytes, from) = ([0u8; 16], context.sources[2][lane].wrapping_add(offset));
                context.load(&mut wave.scratch[lane], from, &mut bytes[..shape.bytes]).with_context(in_lane(lane))?;
                let words =
                    bytes.as_chunks().0.iter().map(|word| narrow.extend(u32::from_le_bytes(*word).into()) as u32);
                for (register, word) in wave.vectors[first..first + shape.bytes.div_ceil(4)].iter_mut().zip(words) {
                    let merged = |shift: u32| register[lane] & !(0xFFFF << shift) | (word & 0xFFFF) << shift;
                    register[lane] = shape.half.map_or(word, merged);
                }
            }
        }
        Ok(())
    })
}

fn store(address: Address, shape: Shape, pieces: Vec<Piece>) -> Result<Step> {
    // Only a word that goes to global memory is taken for a result, which must not come from an unset register.
    let is_result = address.space == Space::Global && shape.bytes == 4;
    step(move |wave, context| {
        address.compute(wave, context)?;
        for &(offset, first) in &pieces {
            for lane in wave.active() {
                ensure!(!(is_result && wave.is_in_entry_block && wave.vectors[first][lane] == UNSET), unset_register());
                let (mut words, to) = ([[0; 4]; 4], context.sources[2][lane].wrapping_add(offset));
                for (word, register) in words.iter_mut().zip(&wave.vectors[first..first + shape.bytes.div_ceil(4)]) {
                    *word = (register[lane] >> shape.half.unwrap_or(0)).to_le_bytes();
                }
                let bytes = &words.as_flattened()[..shape.bytes];
                context.store(&mut wave.scratch[lane], to, bytes).with_context(in_lane(lane))?;
            }
        }
        Ok(())
    })
}

/// The new value, from the old one, the operand and the value to compare with.
fn atomic_operation(name: &str, ty: Type) -> Option<Operation> {
    let letter = match ty.kind {
        Kind::Float => 'f',
        Kind::Signed => 'i',
        _ => 'u',
    };
    Some(match name {
        "swap" | "wrxchg" | "storexchg" => binary(|_: u64, new: u64| new),
        "cmpswap" | "cmpst" | "cmpstore" => {
            ternary(|old: u64, new: u64, expected: u64| if old == expected { new } else { old })
        }
        "inc" => binary(increment),
        "dec" => binary(decrement),
        "smin" | "smax" => operation(&format!("{}_i{}", &name[1..], ty.bits), false)?,
        "umin" | "umax" => operation(&format!("{}_u{}", &name[1..], ty.bits), false)?,
        "add" | "sub" | "min" | "max" | "and" | "or" | "xor" => {
            operation(&format!("{name}_{letter}{}", ty.bits), false)?
        }
        _ => return None,
    })
}

/// Lanes go one after another.
fn atomic(address: Address, operation: Operation, ty: Type, [to, value, expected]: [Operand; 3]) -> Result<Step> {
    step(move |wave, context| {
        address.compute(wave, context)?;
        let (active, addresses) = (wave.active(), context.sources[2]);
        value.read(wave, active.span(), &mut context.sources[1]);
        expected.read(wave, active.span(), &mut context.sources[2]);
        for lane in active {
            let (place, stack, bytes) = (addresses[lane], &mut wave.scratch[lane], &mut [0; 8][..ty.bytes()]);
            ensure!(!is_private(place), "lane {lane}: atomic on scratch memory");
            context.load(stack, place, bytes).with_context(in_lane(lane))?;
            ensure!(place.is_multiple_of(bytes.len() as u64), "lane {lane}: misaligned atomic ({place:#x})");
            context.sources[0][lane] = read_value(bytes);
            (operation.apply)(&context.sources, lane..lane + 1, &mut context.results[0]);
            let new = context.results[0][lane].to_le_bytes();
            context.store(stack, place, &new[..ty.bytes()]).with_context(in_lane(lane))?;
        }
        to.write(wave, active, &context.sources[0]);
        Ok(())
    })
}

impl Decoder {
    pub(super) fn memory(&mut self, space: &str, name: &str, statement: &Statement) -> Result<Step> {
        statement.allow_only(&MODIFIERS)?;
        let words: Vec<_> = name.trim_start_matches("atomic_").split('_').collect();
        let loads = ["load", "read", "read2", "read2st64"].contains(&words[0]);
        let stores = ["store", "write", "write2", "write2st64"].contains(&words[0]);
        let returns = loads || !stores && (words.contains(&"rtn") || statement.has("glc") || statement.has("sc0"));
        let is_coherent = ["glc", "sc0", "sc1"].iter().any(|name| statement.has(name));
        self.may_race = !matches!(space, "scratch" | "buffer") && (!loads || is_coherent);

        // What remains of the operands is the data to store.
        let mut texts = statement.operands.clone();
        ensure!(texts.len() >= 2, unknown());
        let to = returns.then(|| texts.remove(0));
        let address = self.address(space, statement, &mut texts)?;
        if !loads && !stores {
            return self.atomic(address, &words, to, &texts);
        }
        let shape = Shape::of(&words[1..]).ok_or_else(unknown)?;
        let registers = to.iter().chain(&texts).map(|text| self.vector_register(text)).collect::<Result<Vec<_>>>()?;
        let mut pieces = vec![(0, *registers.first().ok_or_else(unknown)?)];
        if words[0].contains('2') || words.contains(&"2addr") {
            let unit = shape.bytes as u64 * if name.contains("st64") || name.contains("stride64") { 64 } else { 1 };
            let second = registers.get(1).copied().unwrap_or(registers[0] + shape.bytes / 4);
            pieces = vec![
                (statement.number("offset0")? * unit, registers[0]),
                (statement.number("offset1")? * unit, second),
            ];
        }
        if loads { load(address, shape, pieces) } else { store(address, shape, pieces) }
    }

    /// Takes the address's operands out of `texts`.
    fn address(&mut self, space: &str, statement: &Statement, texts: &mut Vec<&str>) -> Result<Address> {
        let mut last = |decoder: &mut Self| decoder.source(texts.pop().ok_or_else(unknown)?, Type::U32);
        let (space, scalar) = match space {
            "flat" => (Space::Flat { needs_scratch_base: self.family == Family::Cdna2 }, Operand::ZERO),
            "ds" => (Space::Lds, Operand::ZERO),
            "global" => (Space::Global, last(self)?),
            "scratch" => (Space::Scratch, last(self)?),
            "buffer" => {
                let (offset, Place::Scalar(resource)) = (last(self)?, last(self)?.place) else { return Err(unknown()) };
                (Space::Buffer(resource), offset)
            }
            _ => return Err(unknown()),
        };
        let place =
            if matches!(space, Space::Buffer(_)) { texts.pop() } else { texts.drain(..1.min(texts.len())).next() };
        let vector = self.register(place.ok_or_else(unknown)?)?;
        Ok(Address { space, vector, scalar, offset: statement.number("offset")? })
    }

    fn atomic(&mut self, address: Address, words: &[&str], to: Option<&str>, data: &[&str]) -> Result<Step> {
        let ty = match words[1..] {
            [] => Type::U32,
            ["x2"] => Type::U64,
            [ty] | ["rtn", ty] => type_named(ty).ok_or_else(unknown)?,
            _ => return Err(unknown()),
        };
        let operation = atomic_operation(words[0], ty).ok_or_else(unknown)?;
        let count = ty.bytes() / 4;
        let registers = data.iter().map(|text| self.vector_register(text)).collect::<Result<Vec<_>>>()?;
        let (value, expected) = match (words[0], &registers[..]) {
            ("cmpswap", &[pair]) => (pair, pair + count),
            ("cmpst", &[expected, value]) | ("cmpstore", &[value, expected]) => (value, expected),
            (_, &[value]) => (value, value),
            _ => return Err(unknown()),
        };
        let [value, expected] = [value, expected].map(|first| Operand::new(Place::Vector(first), count));
        atomic(address, operation, ty, [self.register(to.unwrap_or("null"))?, value, expected])
    }

    pub(super) fn scalar_load(&mut self, statement: &Statement) -> Result<Step> {
        statement.allow_only(&MODIFIERS)?;
        let (to, base) = (self.register(statement.operand(0)?)?, self.register(statement.operand(1)?)?);
        let Place::Scalar(first) = to.place else { return Err(unknown()) };
        let (offset, more) = (self.source(statement.operand(2)?, Type::U32)?, statement.number("offset")?);
        let is_coherent = statement.has("glc");
        step(move |wave, context| {
            context.counts.memory_accesses += 1;
            let address = base.scalar(wave).wrapping_add(offset.scalar(wave)).wrapping_add(more);
            context.load_scalars(address, is_coherent, &mut wave.scalars[first..first + to.count])
        })
    }
}
