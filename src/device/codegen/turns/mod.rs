//! Has the lanes of an AMD wave take turns at holding a lock.
//!
//! They run in step, so one that has the lock cannot go on to release it while another still waits for it. Each stretch
//! from taking a lock to releasing it is therefore put in a loop that lets one lane in at a time.

mod held;

use super::optimize::inline_only;
use super::supply::supply;
use crate::ffi::llvm::{
    Attribute, Block, Call, Context, Global, GlobalKind, LoopControl, Module, Region, TargetMachine, Value, ValueKind,
};
use anyhow::Result;
use held::{Held, Step};
use rustc_hash::FxHashSet;

/// How many levels of functions that only take or release a lock, as a guard's constructor does, are seen through.
const MOST_WRAPPERS: usize = 8;
/// Calls that need several lanes at once, and so cannot run in turns.
const MEETINGS: [&str; 4] = ["llvm.amdgcn.s.barrier", "llvm.amdgcn.ds.bpermute", "llvm.amdgcn.ds.permute", "ompx_"];
/// The runtime's functions, which work with whichever lanes call them.
const FOR_ANY_LANES: [&str; 11] = [
    "__kmpc_",
    "omp_",
    "__llvm_omp_",
    "printf",
    "puts",
    "putchar",
    "__assert_fail",
    "malloc",
    "calloc",
    "free",
    CONTROL_PREFIX,
];
/// clang already lets lanes into a critical region one at a time, and ends each turn with this call. flang does not.
const END_OF_CLANGS_TURN: &str = "__kmpc_syncwarp";

/// The state is the mask of the lanes that have yet to have their turn. All lanes go round the loop equally often,
/// which keeps the optimizer from moving a turn out of it.
const CONTROL: &str = "
declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.hi(i32, i32)
declare i64 @llvm.cttz.i64(i64, i1)
declare void @llvm.amdgcn.wave.barrier()
define void @offlink.turns.start(ptr addrspace(5) %state) alwaysinline convergent nounwind {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %lanes, ptr addrspace(5) %state
  ret void
}
define i1 @offlink.turns.enters(ptr addrspace(5) %state) alwaysinline nounwind {
  %lanes = load i64, ptr addrspace(5) %state
  %first = call i64 @llvm.cttz.i64(i64 %lanes, i1 false)
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %narrow = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %own = zext i32 %narrow to i64
  %enters = icmp eq i64 %own, %first
  ret i1 %enters
}
define i1 @offlink.turns.goes_on(ptr addrspace(5) %state) alwaysinline convergent nounwind {
  call void @llvm.amdgcn.wave.barrier()
  %lanes = load i64, ptr addrspace(5) %state
  %less = add i64 %lanes, -1
  %rest = and i64 %lanes, %less
  store i64 %rest, ptr addrspace(5) %state
  %goes_on = icmp ne i64 %rest, 0
  ret i1 %goes_on
}";
const CONTROL_PREFIX: &str = "offlink.turns.";

/// Returns a warning for each function in which lanes may still hang.
pub fn give<'c>(context: &'c Context, machine: &TargetMachine, part: &mut Module<'c>) -> Result<Vec<String>> {
    if lock_users(part).is_empty() {
        return Ok(Vec::new());
    }
    // Symbols are resolved by now. A guard's constructor is often called through an alias.
    part.defined_functions().flat_map(Global::calls).for_each(Call::bypass_aliases);
    for _ in 0..MOST_WRAPPERS {
        let wrappers = lock_users(part).into_iter().filter(|&function| is_wrapper(function));
        let wrappers: Vec<_> = wrappers.map(Global::name).collect();
        if wrappers.is_empty() {
            break;
        }
        inline_only(machine, part, &wrappers)?;
    }

    supply(context, machine, part, CONTROL, CONTROL_PREFIX)?;
    let [start, enters, goes_on] =
        ["start", "enters", "goes_on"].map(|name| part.named(&format!("{CONTROL_PREFIX}{name}")).expect("just linked"));
    let control = LoopControl { start, enters, goes_on };
    let warning = |function: Global| {
        format!(
            "threads of one wave hang if they wait for the same lock in {}: set and unset it in one function, under \
             the same condition and with no barrier, lane operation or call through a pointer in between, or use critical or atomic",
            String::from_utf8_lossy(&function.name())
        )
    };
    Ok(lock_users(part).into_iter().filter(|&function| !give_in(function, &control)).map(warning).collect())
}

/// The functions that call the runtime about locks, unless clang has given turns for all of those calls.
fn lock_users<'m>(part: &'m Module) -> Vec<Global<'m>> {
    let is_entry = |function: &Global| Step::named(&function.name()).is_some();
    let entries = part.defined_functions().filter(is_entry);
    let callers: FxHashSet<_> = entries.flat_map(|entry| entry.value().users()).filter_map(Value::function).collect();
    let needs_turns = |function: &Global| {
        let is_lock = |callee: Global| is_entry(&callee) && callee.name_starts_with("omp_");
        function.callees().any(is_lock) || !has_clangs_turns(*function)
    };
    let is_user = |each: &Global| callers.contains(each) && !is_entry(each) && is_used(*each) && needs_turns(each);
    part.defined_functions().filter(is_user).collect()
}

/// A guard's constructor outlives its calls if it has an alias.
fn is_used(global: Global) -> bool {
    let is_live = |user: Value| user.as_global().filter(|alias| alias.is_code()).is_none_or(is_used);
    !global.linkage().is_local() || global.value().users().any(is_live)
}

fn has_clangs_turns(function: Global) -> bool {
    function.callees().any(|callee| callee.name_starts_with(END_OF_CLANGS_TURN))
}

/// The calls about locks, each in a block that holds only it and a jump.
fn isolated_steps(function: Global<'_>) -> Vec<(Block<'_>, Step)> {
    let step_of = |each: Value| if let ValueKind::Call(call) = each.kind() { Step::of(call) } else { None };
    let instructions: Vec<_> = function.instructions().collect();
    let mut calls = Vec::new();
    for pair in instructions.windows(2) {
        if let Some(step) = step_of(pair[0]) {
            pair.iter().for_each(|each| each.split_before());
            calls.push((pair[0], step));
        }
    }
    calls.into_iter().filter_map(|(call, step)| Some((call.block()?, step))).collect()
}

/// Whether the function is called, and leaves its caller to take or release the lock, as a guard's constructor does.
fn is_wrapper(function: Global) -> bool {
    let calls_it = |user: Value| matches!(user.kind(), ValueKind::Call(call) if call.callee() == function.value());
    if !function.value().users().any(calls_it) {
        return false;
    }
    let steps = isolated_steps(function);
    let keeps = |&(block, step): &(Block, Step)| step == Step::Set && matches!(held::from(block), Held::BeyondReturn);
    steps.iter().any(keeps) || steps.iter().all(|(_, step)| *step == steps[0].1)
}

/// Puts the function's locked stretches in loops of turns. Returns false if a lane may still hang.
fn give_in(function: Global, control: &LoopControl) -> bool {
    let (mut in_turns, mut left_out, has_turns) = (FxHashSet::default(), Vec::new(), has_clangs_turns(function));
    for (start, step) in isolated_steps(function) {
        if step == Step::Release || (step == Step::EnterCritical && has_turns) || in_turns.contains(&start) {
            continue;
        }
        match held::from(start) {
            // OpenMP allows no barrier in a critical region.
            Held::Within(region) if step == Step::EnterCritical || !may_meet(&region) => {
                region.put_in_loop(control);
                in_turns.extend(region.blocks);
            }
            // A thread that can do without the lock does not wait for it.
            Held::BeyondReturn if step == Step::Test && !is_repeated(start) => {}
            _ => left_out.push(start),
        }
    }
    left_out.iter().all(|start| in_turns.contains(start))
}

fn may_meet(region: &Region) -> bool {
    let mut pending: Vec<_> =
        region.blocks.iter().flat_map(|block| block.instructions()).map(|each| (each, false)).collect();
    let mut seen = FxHashSet::default();
    while let Some((instruction, is_in_runtime)) = pending.pop() {
        let ValueKind::Call(call) = instruction.kind() else { continue };
        let starts_with_one = |callee: Global, names: &[&str]| names.iter().any(|name| callee.name_starts_with(name));
        match (call.callee().as_global(), call.callee().as_inline_assembly()) {
            (Some(callee), _) if starts_with_one(callee, &MEETINGS) => return true,
            // Such as a ballot or a read of another lane, whose result depends on who takes part.
            (Some(callee), _) if callee.name_starts_with("llvm.") && callee.has(Attribute::Convergent) => {
                if !is_in_runtime && !callee.name_starts_with("llvm.amdgcn.wave.barrier") {
                    return true;
                }
            }
            (Some(callee), _) if callee.kind() == GlobalKind::Function => {
                let is_in_runtime = is_in_runtime || starts_with_one(callee, &FOR_ANY_LANES);
                let body = seen.insert((callee, is_in_runtime)).then(|| callee.instructions());
                pending.extend(body.into_iter().flatten().map(|each| (each, is_in_runtime)));
            }
            (_, Some(text)) if is_in_runtime || text.trim_ascii().is_empty() => {}
            _ => return true,
        }
    }
    false
}

/// Whether a test that fails can come round again with nothing released, and with no count that could end the loop.
fn is_repeated(test: Block) -> bool {
    let (mut pending, mut seen) = (vec![test], FxHashSet::default());
    while let Some(block) = pending.pop() {
        pending.extend(
            block
                .successors()
                .filter(|&next| Step::starting(next) != Some(Step::Release) && !counts(next) && seen.insert(next)),
        );
    }
    seen.contains(&test)
}

/// Whether the block carries a value round a loop. Unoptimized code does that by storing to what it has just loaded.
fn counts(block: Block) -> bool {
    let updates = |store: Value| match Vec::from_iter(store.operands())[..] {
        [value, place] => {
            value.operands().any(|old| matches!(old.kind(), ValueKind::Load) && old.operands().eq([place]))
        }
        _ => false,
    };
    block.has_phi() || block.instructions().any(updates)
}
