//! Decodes calls, jump tables, barriers and the instructions that a warp executes together.

use anyhow::{Result, bail};

use super::decoder::{Binding, Decoder, exactly, padded};
use super::memory::take_ordering;
use super::mnemonic::Mnemonic;
use crate::alu::formula;
use crate::code::{BarrierKind, Call, Op, SCRATCH, SINK, Source, WarpKind};
use crate::ptx::{Operand, Type};

impl Decoder<'_> {
    pub(super) fn without_result(&mut self, mnemonic: &mut Mnemonic) {
        mnemonic.take_any(&["uni", "u32"]);
        mnemonic.space();
        take_ordering(mnemonic);
        self.emit(match mnemonic.opcode {
            "ret" => Op::Return,
            "exit" => Op::Exit,
            "trap" => Op::Fail("trap".into()),
            _ => Op::Nothing,
        });
    }

    pub(super) fn call(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        mnemonic.take("uni");
        let (results, rest) = match operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        let (callee, arguments) = match rest {
            [callee, Operand::List(arguments), ..] => (callee, &arguments[..]),
            [callee, ..] => (callee, &[][..]),
            [] => bail!("expected a function to call"),
        };
        let slots = |list: &[Operand]| list.iter().map(|each| self.frame_slot(each)).collect::<Result<_>>();
        let (arguments, results) = (slots(arguments)?, slots(results)?);
        let callee = self.source(callee, Type::U64)?;
        self.emit(Op::Call(Box::new(Call { callee, arguments, results })));
        Ok(())
    }

    pub(super) fn branch_table(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        mnemonic.take_any(&["idx", "uni"]);
        let [index, Operand::Name(table)] = exactly(operands)? else { bail!("expected a list of branch targets") };
        let Binding::BranchTargets(labels) = self.lookup(table)? else { bail!("{table} lists no branch targets") };
        let targets = labels.iter().map(|label| self.label(label)).collect::<Result<_>>()?;
        let index = self.source(index, Type::U32)?;
        self.emit(Op::BranchTable { targets, index });
        Ok(())
    }

    pub(super) fn barrier(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        use BarrierKind::{All, Any, Arrive, Count, Sync};
        if mnemonic.take("warp") {
            return self.warp_operation(mnemonic, operands);
        }
        mnemonic.take_any(&["cta", "aligned"]);
        let (kind, to, which, vote) = match operands {
            [to, which @ .., vote] if mnemonic.take("red") => {
                mnemonic.ty()?;
                let kind = mnemonic.require_one_of(&[("popc", Count), ("and", All), ("or", Any)])?;
                (kind, self.destination(to)?, which, self.predicate(vote, SCRATCH[0])?)
            }
            _ => (mnemonic.require_one_of(&[("sync", Sync), ("arrive", Arrive)])?, SINK, operands, Source::ZERO),
        };
        let (id, threads) = match self.sources(which, Type::U32)?[..] {
            [id] => (id, Source::ZERO),
            [id, threads] => (id, threads),
            _ => bail!("wrong number of operands"),
        };
        self.emit(Op::Barrier { kind, id, threads, vote, to });
        Ok(())
    }

    pub(super) fn warp_operation(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        use WarpKind::*;
        if mnemonic.opcode != "activemask" && !mnemonic.take("sync") {
            return Err(mnemonic.unknown());
        }
        let ty = if mnemonic.opcode.starts_with("bar") { Type::U32 } else { mnemonic.ty()? };
        let (kind, to, from, mask) = match (mnemonic.opcode, operands) {
            ("bar", [mask]) => (Sync, None, Vec::new(), Some(mask)),
            ("activemask", [to]) => (ActiveMask, Some(to), Vec::new(), None),
            ("shfl", [to, from @ .., mask]) if from.len() == 3 => {
                let modes =
                    [("up", ShuffleUp), ("down", ShuffleDown), ("bfly", ShuffleButterfly), ("idx", ShuffleIndex)];
                (mnemonic.require_one_of(&modes)?, Some(to), self.sources(from, ty)?, Some(mask))
            }
            ("vote", [to, vote, mask]) => {
                let modes = [("all", All), ("any", Any), ("uni", Uniform), ("ballot", Ballot)];
                (mnemonic.require_one_of(&modes)?, Some(to), vec![self.predicate(vote, SCRATCH[0])?], Some(mask))
            }
            ("match", [to, value, mask]) => {
                let value = self.source(value, ty)?;
                self.compute(SCRATCH[0], formula(move |a, _, _| ty.truncate(a)), &[value]);
                let kind = mnemonic.require_one_of(&[("any", MatchAny), ("all", MatchAll)])?;
                (kind, Some(to), vec![Source::register(SCRATCH[0])], Some(mask))
            }
            _ => bail!("wrong number of operands"),
        };
        let to = to.map_or(Ok([SINK; 2]), |to| self.destination_pair(to))?;
        let mask = mask.map_or(Ok(Source::ZERO), |mask| self.source(mask, Type::U32))?;
        self.emit(Op::Warp { kind, mask, from: padded(&from, Source::ZERO), to });
        Ok(())
    }
}
