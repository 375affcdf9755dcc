//! Branches, calls, barriers, clocks, and the instructions that mean nothing here.

use anyhow::{Result, bail};

use super::decoder::{Decoder, unknown};
use super::step::{Flow, Step, plain_step, step};
use crate::amdgcn::syntax::{Statement, integer};
use crate::amdgcn::wave::{EXEC, VCC, Wave};

/// These do nothing here: each instruction ends before the next, vector memory has no cache, and subnormals are kept.
const WITHOUT_EFFECT: [&str; 14] = [
    "s_nop",
    "v_nop",
    "s_waitcnt",
    "s_delay_alu",
    "s_clause",
    "s_setprio",
    "s_set_inst_prefetch_distance",
    "s_denorm_mode",
    "buffer_wbinvl1",
    "buffer_wbl2",
    "buffer_inv",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "s_sleep",
];

fn condition(branch: &str) -> Option<fn(&Wave) -> bool> {
    Some(match branch {
        "s_branch" => |_| true,
        "s_cbranch_scc0" => |wave| !wave.scc,
        "s_cbranch_scc1" => |wave| wave.scc,
        "s_cbranch_vccz" => |wave| wave.mask(VCC) == 0,
        "s_cbranch_vccnz" => |wave| wave.mask(VCC) != 0,
        "s_cbranch_execz" => |wave| wave.mask(EXEC) == 0,
        "s_cbranch_execnz" => |wave| wave.mask(EXEC) != 0,
        _ => return None,
    })
}

impl Decoder {
    pub(super) fn control(&mut self, statement: &Statement) -> Result<Option<Step>> {
        let name = statement.name;
        let step: Step = match (name, &statement.operands[..]) {
            _ if WITHOUT_EFFECT.iter().any(|start| name.starts_with(start)) => {
                self.may_race = name == "s_sleep";
                plain_step(|_| {})?
            }
            ("s_sendmsg", ["sendmsg(MSG_DEALLOC_VGPRS)"]) => plain_step(|_| {})?,
            // These bits choose between keeping and flushing subnormals.
            ("s_setreg_imm32_b32" | "s_setreg_b32", ["hwreg(HW_REG_MODE, 4, 2)", _]) => plain_step(|_| {})?,
            ("s_endpgm", _) => Box::new(|_, _| Ok(Flow::End)),
            ("s_barrier", _) => Box::new(|_, _| Ok(Flow::Barrier)),
            ("s_trap", _) => Box::new(|_, _| bail!("trap")),
            ("s_dcache_inv" | "s_dcache_inv_vol", _) => step(|_, context| {
                context.scalar_cache.clear();
                Ok(())
            })?,
            ("s_memtime" | "s_memrealtime", [to])
            | ("s_sendmsg_rtn_b64", [to, "sendmsg(MSG_RTN_GET_REALTIME)"])
            | ("s_getreg_b32", [to, "hwreg(HW_REG_SHADER_CYCLES, 0, 20)"]) => {
                let to = self.register(to)?;
                step(move |wave, context| {
                    to.set_scalar(wave, context.machine.clock);
                    Ok(())
                })?
            }
            ("s_getpc_b64", [to]) => {
                let to = self.register(to)?;
                plain_step(move |wave| to.set_scalar(wave, wave.pc))?
            }
            ("s_setpc_b64", [target]) => self.jump("null", target)?,
            ("s_swappc_b64", [link, target]) => self.jump(link, target)?,
            _ => {
                let Some(is_taken) = condition(name) else { return Ok(None) };
                let words = integer(statement.operand(0)?).ok_or_else(unknown)? as i16;
                Box::new(move |wave, _| {
                    wave.is_in_entry_block = false;
                    if !is_taken(wave) {
                        return Ok(Flow::Next);
                    }
                    wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(words));
                    Ok(Flow::Jumped)
                })
            }
        };
        Ok(Some(step))
    }

    fn jump(&mut self, link: &str, target: &str) -> Result<Step> {
        let (is_call, link, target) = (link != "null", self.register(link)?, self.register(target)?);
        Ok(Box::new(move |wave, _| {
            let (next, target) = (wave.pc, target.scalar(wave));
            link.set_scalar(wave, next);
            (wave.pc, wave.is_in_entry_block) = (target, is_call);
            Ok(Flow::Jumped)
        }))
    }
}
