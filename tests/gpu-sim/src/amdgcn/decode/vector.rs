//! Vector arithmetic: the ways in which an instruction picks its operands, around a formula.

use anyhow::{Result, ensure};

use super::decoder::{Decoder, computed_with, unknown};
use super::formulas::operation;
use super::number::{Operation, ternary};
use super::step::{Step, step};
use crate::alu::float::Format;
use crate::amdgcn::access::Context;
use crate::amdgcn::descriptor::RegisterCounts;
use crate::amdgcn::metadata::Family;
use crate::amdgcn::operand::{Field, Operand, Place};
use crate::amdgcn::syntax::Statement;
use crate::amdgcn::wave::{EXEC, M0, VCC, Wave};
use crate::machine::LaneSet;
use crate::ptx::Type;

const MODIFIERS: [&str; 8] = ["clamp", "mul", "div", "op_sel", "src0_sel", "src1_sel", "dst_sel", "dst_unused"];
const PACKED_MODIFIERS: [&str; 5] = ["clamp", "op_sel", "op_sel_hi", "neg_lo", "neg_hi"];

/// One formula with its operands.
struct Computation {
    operation: Operation,
    sources: Vec<Operand>,
    to: Operand,
    /// For a float result: what to multiply it by, and whether to hold it to 0..=1.
    finish: Option<(f64, bool)>,
}

impl Computation {
    #[inline]
    fn compute(&self, wave: &Wave, context: &mut Context, active: LaneSet, slot: usize) -> Result<()> {
        for (index, source) in self.sources.iter().enumerate() {
            let source = if wave.indexed >> index & 1 == 1 { &indexed(*source, wave, context)? } else { source };
            source.read(wave, active.span(), &mut context.sources[index]);
        }
        let results = &mut context.results[slot];
        (self.operation.apply)(&context.sources, active.span(), results);
        if let Some((factor, saturate)) = self.finish {
            let format = Format { saturate, ..Format::nearest(self.operation.result) };
            active.for_each(|lane| results[lane] = format.write(format.read(results[lane]) * factor));
        }
        Ok(())
    }

    #[inline]
    fn commit(&self, wave: &mut Wave, context: &Context, active: LaneSet, slot: usize) -> Result<()> {
        let to = if wave.indexed >> 3 & 1 == 1 { &indexed(self.to, wave, context)? } else { &self.to };
        to.write(wave, active, &context.results[slot]);
        Ok(())
    }
}

/// The vector register that lies M0 further on.
pub fn indexed(operand: Operand, wave: &Wave, context: &Context) -> Result<Operand> {
    let Place::Vector(first) = operand.place else { return Ok(operand) };
    let first = first + wave.scalars[M0] as usize;
    context.registers.must_cover(RegisterCounts { vector: first + operand.count, ..Default::default() })?;
    Ok(Operand { place: Place::Vector(first), ..operand })
}

/// Both read before either writes.
fn together(first: Computation, second: Computation) -> Result<Step> {
    step(move |wave, context| {
        let active = wave.active();
        first.compute(wave, context, active, 0)?;
        second.compute(wave, context, active, 1)?;
        first.commit(wave, context, active, 0)?;
        second.commit(wave, context, active, 1)
    })
}

/// The byte or half of a register that an SDWA selector, such as `BYTE_1`, names.
fn selected_field(selector: Option<&str>, is_signed: bool) -> Option<Field> {
    let (unit, index) = selector?.split_once('_')?;
    let bits = if unit == "BYTE" { 8 } else { 16 };
    Some(Field { shift: index.parse::<u32>().ok()? * u32::from(bits), ty: Type::integer_of(bits, is_signed) })
}

fn half(is_upper: bool, bits: u8) -> Option<Field> {
    Some(Field { shift: if is_upper { bits.into() } else { 0 }, ty: Type::unsigned(bits) })
}

fn finish(statement: &Statement, result: Type) -> Result<Option<(f64, bool)>> {
    let factor = statement.number("mul")?.max(1) as f64 / statement.number("div")?.max(1) as f64;
    let clamps = statement.has("clamp");
    Ok((result.is_float() && (clamps || factor != 1.0)).then_some((factor, clamps)))
}

impl Decoder {
    pub(super) fn vector(&mut self, name: &str, statement: &Statement) -> Result<Step> {
        if let Some(name) = name.strip_prefix("pk_") {
            return together(self.packed(name, statement, false)?, self.packed(name, statement, true)?);
        }
        let sets_exec = name.starts_with("cmpx_");
        let (computation, carry) = self.computation(&name.replace("cmpx_", "cmp_"), sets_exec, statement)?;
        let (exec, has_carry) = (self.mask_register(EXEC), name.contains("_co_"));
        step(move |wave, context| {
            let active = wave.active();
            computation.compute(wave, context, active, 0)?;
            computation.commit(wave, context, active, 0)?;
            let results = &context.results[0];
            if let Some(carry) = carry {
                // The other second results, of v_div_scale and v_mad_u64_u32, are always 0 here.
                let bits = active.filter(|_| has_carry).fold(0, |mask, lane| mask | (results[lane] >> 32 & 1) << lane);
                carry.set_scalar(wave, bits);
            }
            if sets_exec {
                exec.write(wave, active, results);
            }
            Ok(())
        })
    }

    pub(super) fn dual(&mut self, first: &Statement, second: &Statement) -> Result<Step> {
        let [first, second] = [first, second].map(|statement| {
            self.computation(statement.name.strip_prefix("v_dual_").ok_or_else(unknown)?, false, statement)
        });
        together(first?.0, second?.0)
    }

    /// Also returns the second destination, if there is one.
    fn computation(
        &mut self,
        name: &str,
        sets_exec: bool,
        statement: &Statement,
    ) -> Result<(Computation, Option<Operand>)> {
        if name.starts_with("fma_mix") {
            return Ok((self.mixed(name, statement)?, None));
        }
        statement.allow_only(&MODIFIERS)?;
        let operation = operation(&name.replace("_nc_", "_"), statement.has("clamp")).ok_or_else(unknown)?;
        let mut texts = statement.operands.iter().copied();
        let mut destination = || self.register(texts.next().ok_or_else(unknown)?);
        // On RDNA, `v_cmpx` writes only EXEC, and names no destination.
        let names_only_sources = statement.operands.len() == operation.sources.len();
        let mut to = if sets_exec && names_only_sources { Operand::ZERO } else { destination()? };
        let has_second = ["_co_", "div_scale", "mad_u64", "mad_i64"].iter().any(|word| name.contains(word));
        let second = has_second.then(destination).transpose()?;

        let mut sources = Vec::new();
        for (index, &ty) in operation.sources.iter().enumerate() {
            let text = texts.next();
            let mut source = match text {
                Some(text) => self.source(text, ty)?,
                None if ty == Type::PREDICATE => self.mask_register(VCC),
                // v_fmac and v_mac add to their destination.
                None => to,
            };
            let is_signed = text.is_some_and(|text| text.starts_with("sext("));
            let selected = selected_field(statement.modifier(&format!("src{index}_sel")), is_signed);
            let upper = half(true, 16).filter(|_| statement.flag("op_sel", index) == Some(true));
            source.field = source.field.or(selected).or(upper);
            source.is_mask = ty == Type::PREDICATE;
            self.inputs.extend(computed_with(name, source));
            sources.push(source);
        }
        ensure!(texts.next().is_none(), unknown());

        if let Some(unused) = statement.modifier("dst_unused") {
            to.field = selected_field(statement.modifier("dst_sel"), unused == "UNUSED_SEXT");
            to.keeps_rest = unused == "UNUSED_PRESERVE";
        } else if operation.result.bits == 16 && to.field.is_none() {
            let is_upper = statement.flag("op_sel", sources.len()) == Some(true);
            // On CDNA, only the instructions that can choose a half leave the other alone.
            let can_choose = sources.len() == 3 && !name.contains("legacy") && !name.contains("mac");
            (to.field, to.keeps_rest) = (half(is_upper, 16), is_upper || can_choose || self.family == Family::Rdna3);
        }
        Ok((Computation { finish: finish(statement, operation.result)?, operation, sources, to }, second))
    }

    /// The lower or upper half of an instruction that works on two values.
    fn packed(&mut self, name: &str, statement: &Statement, is_upper: bool) -> Result<Computation> {
        statement.allow_only(&PACKED_MODIFIERS)?;
        let operation = operation(name, statement.has("clamp")).ok_or_else(unknown)?;
        let (bits, is_move) = (operation.result.bits, name == "mov_b32");
        let mut sources = Vec::new();
        // v_pk_mov_b32 takes each half from a source of its own.
        for index in (usize::from(is_move && is_upper)..).take(operation.sources.len()) {
            let mut source = self.source(statement.operand(index + 1)?, operation.result)?;
            let (choice, negation) = if is_upper && !is_move { ("op_sel_hi", "neg_hi") } else { ("op_sel", "neg_lo") };
            source.field = half(statement.flag(choice, index).unwrap_or(choice == "op_sel_hi"), bits);
            source.flipped = u64::from(statement.flag(negation, index) == Some(true)) << (bits - 1);
            sources.push(source);
        }
        let first = self.vector_register(statement.operand(0)?)?;
        let to = match bits {
            16 => Operand { field: half(is_upper, 16), keeps_rest: true, ..Operand::new(Place::Vector(first), 1) },
            _ => Operand::new(Place::Vector(first + usize::from(is_upper)), 1),
        };
        Ok(Computation { finish: finish(statement, operation.result)?, operation, sources, to })
    }

    /// `v_fma_mix`: each operand is a single or a half.
    fn mixed(&mut self, name: &str, statement: &Statement) -> Result<Computation> {
        statement.allow_only(&PACKED_MODIFIERS[..3])?;
        let is_set = |modifier, index| statement.flag(modifier, index) == Some(true);
        let types = [0, 1, 2].map(|index| if is_set("op_sel_hi", index) { Type::F16 } else { Type::F32 });
        let mut sources = Vec::new();
        for (index, ty) in types.into_iter().enumerate() {
            let field = half(is_set("op_sel", index), 16).filter(|_| ty == Type::F16);
            sources.push(Operand { field, ..self.source(statement.operand(index + 1)?, ty)? });
        }
        let result = if name.ends_with("f16") { Type::F16 } else { Type::F32 };
        let fused = ternary(move |a: u64, b: u64, c: u64| {
            let [a, b, c] =
                [(0, a), (1, b), (2, c)].map(|(index, bits)| Format::nearest(types[index]).read(bits) as f32);
            Format::nearest(result).write(a.mul_add(b, c).into())
        });
        let field = half(name.contains("mixhi"), 16).filter(|_| result == Type::F16);
        let to = Operand { field, ..self.register(statement.operand(0)?)? };
        Ok(Computation { finish: finish(statement, result)?, operation: Operation { result, ..fused }, sources, to })
    }
}
