//! Decodes the instructions that move data and form addresses.

use anyhow::{Context, Result, bail, ensure};

use super::decoder::{Binding, Decoder, exactly, padded};
use super::mnemonic::Mnemonic;
use crate::alu::float::{self, Format};
use crate::alu::{formula, integer};
use crate::code::{Access, FRAME_POINTER, Op, Register, SCRATCH, SINK, Source, Special};
use crate::memory::address;
use crate::ptx::{Literal, Operand, Space, Type};

/// Modifiers that say another thread may be changing the location.
const ORDERINGS: &[&str] = &["volatile", "relaxed", "acquire", "release", "acq_rel", "sc"];
const SCOPES_AND_CACHE_HINTS: &[&str] =
    &["weak", "cta", "gl", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1", "L2"];

/// Says whether the instruction is volatile or atomic.
pub(super) fn take_ordering(mnemonic: &mut Mnemonic) -> bool {
    mnemonic.take_any(SCOPES_AND_CACHE_HINTS);
    mnemonic.take_any(ORDERINGS)
}

impl Decoder<'_> {
    pub(super) fn mov(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let ty = mnemonic.ty()?;
        match exactly(operands)? {
            [Operand::List(pieces), whole] => {
                let (piece, from) = (piece_type(ty, pieces)?, self.source(whole, ty)?);
                for (index, to) in (0..).zip(pieces) {
                    self.compute(self.destination(to)?, formula(move |a, _, _| a >> (index * piece.bits)), &[from]);
                }
            }
            [whole, Operand::List(pieces)] => {
                let piece = piece_type(ty, pieces)?;
                let mut higher = Source::ZERO;
                for from in self.sources(pieces, piece)?.into_iter().rev() {
                    let append = formula(move |higher, next, _| (higher << piece.bits) | piece.truncate(next));
                    self.compute(SCRATCH[0], append, &[higher, from]);
                    higher = Source::register(SCRATCH[0]);
                }
                self.emit(Op::Move { to: self.destination(whole)?, from: higher });
            }
            [to, from] => self.move_value(self.destination(to)?, from, ty)?,
        }
        Ok(())
    }

    /// Besides plain values, this reads special registers and the addresses of frame variables.
    fn move_value(&mut self, to: Register, from: &Operand, ty: Type) -> Result<()> {
        let (name, offset) = match *from {
            Operand::Name(name) => (name, 0),
            Operand::Offset(name, offset) => (name, offset),
            _ => ("", 0),
        };
        if let Some(special) = special_register(name) {
            self.emit(Op::ReadSpecial { to, special });
        } else if let Ok(Binding::Frame(slot)) = self.lookup(name) {
            let offset = offset.wrapping_add(slot.offset as u64);
            self.compute(to, formula(move |a, _, _| a.wrapping_add(offset)), &[Source::register(FRAME_POINTER)]);
        } else {
            let from = self.source(from, ty)?;
            self.emit(Op::Move { to, from });
        }
        Ok(())
    }

    pub(super) fn load(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let [to, place] = exactly(operands)?;
        let volatile = take_ordering(mnemonic);
        let access = self.vector_access(mnemonic, place)?;
        let to = elements(to, access)?.iter().map(|each| self.destination(each)).collect::<Result<Vec<_>>>()?;
        self.emit(Op::Load { access, to: padded(&to, SINK), volatile });
        Ok(())
    }

    pub(super) fn store(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let [place, from] = exactly(operands)?;
        take_ordering(mnemonic);
        let access = self.vector_access(mnemonic, place)?;
        let from = self.sources(elements(from, access)?, access.element)?;
        self.emit(Op::Store { access, from: padded(&from, Source::ZERO) });
        Ok(())
    }

    pub(super) fn atomic(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let (to, place, from) = match (mnemonic.opcode, operands) {
            ("atom", [to, place, from @ ..]) if matches!(from.len(), 1 | 2) => (self.destination(to)?, place, from),
            ("red", [place, from @ ..]) if from.len() == 1 => (SINK, place, from),
            _ => bail!("wrong number of operands"),
        };
        take_ordering(mnemonic);
        mnemonic.take("noftz");
        let ty = mnemonic.ty()?;
        let formula = mnemonic.require(|operation| match operation {
            "add" if ty.is_float() => Some(float::arithmetic(operation, Format::nearest(ty))?.1),
            _ if ty.is_float() => None,
            _ => integer::atomic(operation, ty),
        })?;
        let access = self.access(mnemonic.space(), ty, 1, place)?;
        let from = padded(&self.sources(from, ty)?, Source::ZERO);
        self.emit(Op::Atomic { access, formula, to, from });
        Ok(())
    }

    /// `cvta` and `isspacep`
    pub(super) fn address_space(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let [to, from] = exactly(operands)?;
        let space = mnemonic.require(Space::named)?;
        let window = address::window_start(space);
        let formula = if mnemonic.opcode == "isspacep" {
            formula(move |generic, _, _| address::is_in(space, generic).into())
        } else if mnemonic.ty()?.bits != 64 {
            return Err(mnemonic.unknown());
        } else if mnemonic.take("to") {
            formula(move |generic, _, _| generic.wrapping_sub(window))
        } else {
            formula(move |address, _, _| address.wrapping_add(window))
        };
        self.move_value(SCRATCH[0], from, Type::U64)?;
        self.compute(self.destination(to)?, formula, &[Source::register(SCRATCH[0])]);
        Ok(())
    }

    pub(super) fn stack(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let ty = mnemonic.ty()?;
        let op = match (mnemonic.opcode, operands) {
            ("stacksave", [to]) => Op::SaveStack { to: self.destination(to)? },
            ("stackrestore", [from]) => Op::RestoreStack { from: self.source(from, ty)? },
            ("alloca", [to, size, align @ ..]) => {
                let align = match *align {
                    [] => 0,
                    [Operand::Literal(Literal::Integer(align @ ..=0x10000))] => align as usize,
                    _ => bail!("bad alignment"),
                };
                Op::Allocate { to: self.destination(to)?, size: self.source(size, ty)?, align: align.max(16) }
            }
            _ => bail!("wrong number of operands"),
        };
        self.emit(op);
        Ok(())
    }

    fn vector_access(&mut self, mnemonic: &mut Mnemonic, place: &Operand) -> Result<Access> {
        let count = mnemonic.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1);
        self.access(mnemonic.space(), mnemonic.ty()?, count, place)
    }

    fn access(&mut self, space: Space, element: Type, count: u8, place: &Operand) -> Result<Access> {
        let &Operand::Memory(name, offset) = place else { bail!("expected an address in brackets") };
        let window_of = |own| if space == Space::Generic { address::window_start(own) } else { 0 };
        let (space, base, offset) = match name.map(|name| self.lookup(name)).transpose()? {
            None => (space, self.constant(offset), 0),
            Some(Binding::Register(register)) => (space, Source::register(register), offset),
            Some(Binding::Symbol(symbol)) => (space, self.constant(window_of(symbol.space) + symbol.address), offset),
            Some(Binding::Frame(slot)) => {
                let space = if space == Space::Generic { Space::Local } else { space };
                (space, Source::register(FRAME_POINTER), offset.wrapping_add(slot.offset as u64))
            }
            Some(_) => bail!("expected a register or a variable in brackets"),
        };
        let offset = (offset as i64).try_into().context("the address offset does not fit in 32 bits")?;
        Ok(Access { space, element, count, base, offset })
    }
}

fn elements<'o, 'a>(operand: &'o Operand<'a>, access: Access) -> Result<&'o [Operand<'a>]> {
    let elements = if let Operand::List(list) = operand { list } else { std::slice::from_ref(operand) };
    ensure!(elements.len() == usize::from(access.count), "expected {} values, found {}", access.count, elements.len());
    Ok(elements)
}

fn piece_type(whole: Type, pieces: &[Operand]) -> Result<Type> {
    ensure!(matches!(pieces.len(), 2 | 4) && whole.bits >= 16, "cannot split a register in {}", pieces.len());
    Ok(Type { bits: whole.bits / pieces.len() as u8, ..whole })
}

fn special_register(name: &str) -> Option<Special> {
    let lanes = |below, same, above| Special::LaneMask { below, same, above };
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    Some(match (name, ["x", "y", "z"].iter().position(|&each| each == axis)) {
        ("%tid", Some(axis)) => Special::Thread(axis),
        ("%ntid", Some(axis)) => Special::BlockSize(axis),
        ("%ctaid", Some(axis)) => Special::Block(axis),
        ("%nctaid", Some(axis)) => Special::GridSize(axis),
        ("%gridid", None) => Special::Launch,
        ("%laneid", None) => Special::Lane,
        ("%warpid", None) => Special::Warp,
        ("%lanemask_lt", None) => lanes(true, false, false),
        ("%lanemask_le", None) => lanes(true, true, false),
        ("%lanemask_eq", None) => lanes(false, true, false),
        ("%lanemask_ge", None) => lanes(false, true, true),
        ("%lanemask_gt", None) => lanes(false, false, true),
        ("%dynamic_smem_size", None) => Special::DynamicSharedSize,
        ("%clock" | "%clock64" | "%globaltimer", None) => Special::Clock,
        _ => return None,
    })
}
