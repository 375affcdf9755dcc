//! Reads what a part's calls and kernel environments say to the OpenMP runtime.

use crate::device::abi::{KERNEL_ENVIRONMENT_SUFFIX, PARALLEL_REDUCTION, RUNTIME_PREFIX};
use crate::ffi::llvm::{Call, Global, Module, Value, ValueKind};

pub const PARALLEL_ENTRIES: [&str; 2] = ["__kmpc_parallel_51", "__kmpc_parallel_60"];
pub const ARGUMENT_COUNT_POSITION: usize = 8;
/// Our attribute for the instruction inside `ALIGNED_BARRIER`, which survives inlining. With LLVM's own mark, OpenMPOpt
/// would drop the fence that follows.
pub const ALIGNED_MARK: &str = "offlink-aligned";
/// The prefix of the symbols that offlink's runtime and some support pieces leave for the link to define. Only the
/// runtime may use the variables among them, since `has_own_runtime` goes by those.
pub const LINK_PREFIX: &str = "__kmpc_link_";

const CONDITION_POSITION: usize = 2;
const THREAD_COUNT_POSITION: usize = 3;
const REGION_POSITION: usize = 5;
const NO_THREAD_COUNT: u64 = u32::MAX as u64;
/// Each with the position of the two callbacks that move values between threads.
const TEAMS_REDUCTIONS: [(&str, usize); 2] =
    [("__kmpc_nvptx_teams_reduce_nowait_v2", 5), ("__kmpc_gpu_xteam_reduce_nowait", 2)];
const SPMD_MODE_BIT: u64 = 2;

/// What an instruction does with a function that it names.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Call,
    /// The runtime runs it on the same thread, for each iteration.
    LoopBody,
    /// The runtime runs it on the same thread, to combine values.
    Combiner,
    /// As a combiner, but outside regions the whole block of an SPMD kernel may run it as a team.
    TeamsCombiner,
    /// The runtime runs it as a parallel region. `is_plain` if no `if` or `num_threads` clause can shrink the team.
    Region {
        is_plain: bool,
    },
    /// What the workers of a generic kernel call to run a region.
    Wrapper {
        is_plain: bool,
    },
    Other,
}

impl Use {
    pub fn of(user: Value, function: Global) -> Use {
        let ValueKind::Call(call) = user.kind() else { return Use::Other };
        let mut positions = call.arguments().enumerate().filter(|&(_, each)| each == function.value());
        match (positions.next(), positions.next()) {
            (None, _) if call.callee() == function.value() => Use::Call,
            (Some((position, _)), None) => Use::as_argument(call, position),
            _ => Use::Other,
        }
    }

    fn as_argument(call: Call, position: usize) -> Use {
        let Some(entry) = call.callee().as_global().filter(|callee| callee.name_starts_with(RUNTIME_PREFIX)) else {
            return Use::Other;
        };
        let name = entry.name();
        let name = str::from_utf8(&name).unwrap_or_default();
        let number = |position| call.arguments().nth(position).and_then(Value::as_integer);
        if PARALLEL_ENTRIES.contains(&name) {
            let is_plain =
                number(CONDITION_POSITION) == Some(1) && number(THREAD_COUNT_POSITION) == Some(NO_THREAD_COUNT);
            match position.checked_sub(REGION_POSITION) {
                Some(0) => Use::Region { is_plain },
                Some(1) => Use::Wrapper { is_plain },
                _ => Use::Other,
            }
        } else if let Some(&(_, first)) = TEAMS_REDUCTIONS.iter().find(|(own, _)| *own == name) {
            if (first..first + 2).contains(&position) { Use::TeamsCombiner } else { Use::Combiner }
        } else if name == PARALLEL_REDUCTION {
            Use::Combiner
        } else if name.contains("_static_loop_") && position == 1 {
            Use::LoopBody
        } else {
            Use::Other
        }
    }
}

/// Whether the instruction has the runtime run `function` as a region or as a loop's body.
pub fn runs_body(user: Value, function: Global) -> bool {
    matches!(Use::of(user, function), Use::LoopBody | Use::Region { .. })
}

/// Whether the part has offlink's runtime. Ask before optimizing, which removes the variables that this looks for.
pub fn has_own_runtime(part: &Module) -> bool {
    part.variables().any(|variable| variable.name_starts_with(LINK_PREFIX))
}

/// The execution mode is the third field of the configuration, which is the environment's first field.
fn says_spmd(environment: Global) -> Option<bool> {
    let configuration = environment.value().operands().next()?.operands().next()?;
    Some(configuration.operands().nth(2)?.as_integer()? & SPMD_MODE_BIT != 0)
}

/// Whether the kernel of that name is an OpenMP kernel in generic mode.
pub fn is_generic(module: &Module, kernel: &[u8]) -> bool {
    module.named(&[kernel, KERNEL_ENVIRONMENT_SUFFIX].concat()).and_then(says_spmd) == Some(false)
}

/// Whether all kernels that can call `entry`, the runtime's `KERNEL_START`, are SPMD.
pub fn starts_only_spmd(entry: Global) -> bool {
    let is_spmd = |user: Value| match user.kind() {
        ValueKind::Call(call) => call.arguments().next().and_then(Value::base_global).and_then(says_spmd) == Some(true),
        _ => false,
    };
    entry.linkage().is_local() && entry.value().users().all(is_spmd)
}
