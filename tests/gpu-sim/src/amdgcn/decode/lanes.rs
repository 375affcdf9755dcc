//! The instructions that move values between lanes, or find a register by its number.

use anyhow::Result;

use super::decoder::{Decoder, unknown};
use super::step::{Step, plain_step, step};
use super::vector::indexed;
use crate::amdgcn::descriptor::RegisterCounts;
use crate::amdgcn::operand::{Operand, Place};
use crate::amdgcn::syntax::Statement;
use crate::amdgcn::wave::{M0, Wave};
use crate::ptx::Type;

impl Decoder {
    pub(super) fn across_lanes(&mut self, statement: &Statement) -> Result<Option<Step>> {
        let name = statement.name;
        let step = match (name, &statement.operands[..]) {
            ("v_readfirstlane_b32", [to, from]) => {
                let (to, from) = (self.register(to)?, self.vector_register(from)?);
                plain_step(move |wave| {
                    to.set_scalar(wave, wave.vectors[from][wave.active().next().unwrap_or(0)].into())
                })
            }
            ("v_readlane_b32", [to, from, lane]) => {
                let (to, from, lane) = (self.register(to)?, self.vector_register(from)?, self.lane(lane)?);
                plain_step(move |wave| to.set_scalar(wave, wave.vectors[from][lane(wave)].into()))
            }
            ("v_writelane_b32", [to, from, lane]) => {
                let (to, from, lane) = (self.vector_register(to)?, self.source(from, Type::U32)?, self.lane(lane)?);
                plain_step(move |wave| {
                    let (lane, value) = (lane(wave), from.scalar(wave));
                    wave.vectors[to][lane] = value as u32;
                })
            }
            ("v_swap_b32", [first, second]) => {
                let (first, second) = (self.vector_register(first)?, self.vector_register(second)?);
                plain_step(move |wave| {
                    for lane in wave.active() {
                        let values = (wave.vectors[first][lane], wave.vectors[second][lane]);
                        (wave.vectors[second][lane], wave.vectors[first][lane]) = values;
                    }
                })
            }
            ("v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32", _) => {
                let shift = if name.contains("_hi_") { 32 } else { 0 };
                self.by_lane(statement, move |_, masks, counts, lane| {
                    counts[lane].wrapping_add(
                        (masks[lane] << shift & (u64::MAX >> 32 << shift) & ((1 << lane) - 1)).count_ones().into(),
                    )
                })
            }
            ("ds_bpermute_b32", _) => {
                let offset = statement.number("offset")?;
                self.by_lane(statement, move |wave, addresses, values, lane| {
                    let source = (addresses[lane].wrapping_add(offset) / 4) as usize % wave.size;
                    if wave.active().0 >> source & 1 == 1 { values[source] } else { 0 }
                })
            }
            ("s_set_gpr_idx_on", [index, operands]) => {
                let index = self.source(index, Type::U32)?;
                let names = ["SRC0", "SRC1", "SRC2", "DST"];
                let bits = (0..).zip(names).map(|(bit, name)| u32::from(operands.contains(name)) << bit).sum();
                plain_step(move |wave| (wave.scalars[M0], wave.indexed) = (index.scalar(wave) as u32 & 0xFF, bits))
            }
            ("s_set_gpr_idx_off", _) => plain_step(|wave| wave.indexed = 0),
            ("v_movrels_b32" | "v_movreld_b32", [to, from]) => {
                let (to, from, reads) = (self.register(to)?, self.source(from, Type::U32)?, name.contains("rels"));
                step(move |wave, context| {
                    let moved = indexed(if reads { from } else { to }, wave, context)?;
                    let ((to, from), active) = (if reads { (to, moved) } else { (moved, from) }, wave.active());
                    from.read(wave, active.span(), &mut context.results[0]);
                    to.write(wave, active, &context.results[0]);
                    Ok(())
                })
            }
            ("s_movrels_b32" | "s_movrels_b64" | "s_movreld_b32" | "s_movreld_b64", [to, from]) => {
                let ty = if name.ends_with("64") { Type::U64 } else { Type::U32 };
                let (to, from, reads) = (self.register(to)?, self.source(from, ty)?, name.contains("rels"));
                let base = if reads { from } else { to };
                let Place::Scalar(first) = base.place else { return Err(unknown()) };
                step(move |wave, context| {
                    let first = first + wave.scalars[M0] as usize;
                    context
                        .registers
                        .must_cover(RegisterCounts { scalar: first + base.count, ..Default::default() })?;
                    let moved = Operand { place: Place::Scalar(first), ..base };
                    let (to, from) = if reads { (to, moved) } else { (moved, from) };
                    to.set_scalar(wave, from.scalar(wave));
                    Ok(())
                })
            }
            _ => return Ok(None),
        };
        step.map(Some)
    }

    fn lane(&mut self, text: &str) -> Result<impl Fn(&Wave) -> usize + use<>> {
        let lane = self.source(text, Type::U32)?;
        Ok(move |wave: &Wave| lane.scalar(wave) as usize % wave.size)
    }

    /// An instruction with two sources, whose formula sees all lanes of both.
    fn by_lane(
        &mut self,
        statement: &Statement,
        formula: impl Fn(&Wave, &[u64], &[u64], usize) -> u64 + Send + 'static,
    ) -> Result<Step> {
        statement.allow_only(&["offset"])?;
        let to = self.register(statement.operand(0)?)?;
        let (a, b) = (self.source(statement.operand(1)?, Type::U32)?, self.source(statement.operand(2)?, Type::U32)?);
        step(move |wave, context| {
            let (active, [first, second, _], [results, _]) =
                (wave.active(), &mut context.sources, &mut context.results);
            a.read(wave, active.span(), first);
            b.read(wave, active.span(), second);
            active.for_each(|lane| results[lane] = formula(wave, first, second, lane));
            to.write(wave, active, results);
            Ok(())
        })
    }
}
