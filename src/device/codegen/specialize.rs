//! Defines what `runtime-lib/base/link.h` declares, from the code of one part, and drops the branches that this settles.
//! OpenMPOpt then has far less to analyse.

use super::openmp::{self, ALIGNED_MARK, ARGUMENT_COUNT_POSITION, LINK_PREFIX, PARALLEL_ENTRIES};
use super::places::{self, Place};
use super::supply::supply;
use super::workarounds::fences;
use crate::device::abi::{
    ALIGNED_BARRIER, FEATURES_ATTRIBUTE, KERNEL_START, NVIDIAS_STRUCTOR_KERNELS, SHARED_MEMORY, wave_sizes,
};
use crate::device::draft::call_graph::values_passed;
use crate::ffi::llvm::{Context, Global, Module, TargetMachine};
use anyhow::Result;
use std::collections::BTreeSet;

const PLACE: &str = "__kmpc_link_place";
/// An empty function that seems to write all memory, so that what a fence acquires is not loaded through AMD's scalar
/// cache.
const BEFORE_FENCE: &str = "__kmpc_link_before_fence";
const STRUCTOR_KERNELS: [[&str; 2]; 2] = [NVIDIAS_STRUCTOR_KERNELS, ["amdgcn.device.init", "amdgcn.device.fini"]];
/// What a ready-made object, whose code we cannot read, is taken to stay within.
const MOST_UNSEEN_ARGUMENTS: u64 = 64;
const LARGEST_UNSEEN_LOCAL: u64 = 16 << 10;

/// Does nothing unless the part declares a `LINK_PREFIX` symbol, as offlink's runtime and some pieces of the support
/// library do. So it also runs on parts that have LLVM's runtime, or no runtime.
pub fn specialize<'c>(context: &'c Context, machine: &TargetMachine, part: &mut Module<'c>) -> Result<()> {
    let text = definitions(&part.globals(), tell_places(part));
    if text.is_empty() {
        return Ok(());
    }
    let text = text + &empty_assembly(BEFORE_FENCE, "readwrite", ",ompx_spmd_amenable");
    supply(context, machine, part, &text, LINK_PREFIX)?;
    fences::protect(part, part.named(BEFORE_FENCE).expect("just linked"));
    tell_wave_size(part);
    part.named(ALIGNED_BARRIER).into_iter().flat_map(Global::calls).for_each(|barrier| barrier.mark(ALIGNED_MARK));
    // Marks them as OpenMP kernels, which the runtime's C++ source cannot do. Otherwise the state that they store would
    // keep OpenMPOpt from folding that of other kernels.
    let runs_structors =
        |function: &Global| STRUCTOR_KERNELS.iter().flatten().any(|name| *function.name() == *name.as_bytes());
    part.defined_functions().filter(runs_structors).for_each(|kernel| kernel.set_text_attribute("kernel", b""));
    machine.run_passes(part, "function(instsimplify,simplifycfg)")
}

/// Replaces each call of `PLACE` with its caller's `Place`. Returns whether that is known for all of them.
fn tell_places(part: &Module) -> bool {
    let Some(question) = part.named(PLACE) else { return true };
    let mut knows_all = true;
    for call in question.value().users() {
        let place = call.function().map_or(Place::Anywhere, places::of);
        call.replace_with_integer(place as u64);
        knows_all &= place != Place::Anywhere;
    }
    knows_all
}

/// Folds `llvm.amdgcn.wavefrontsize` to a constant. Before LLVM 20 only the back end does, too late to unroll loops
/// over lanes or to simplify divisions by the size.
fn tell_wave_size(part: &Module) {
    let Some(question) = part.named("llvm.amdgcn.wavefrontsize") else { return };
    let features = part.defined_functions().filter_map(|function| function.text_attribute(FEATURES_ATTRIBUTE));
    let sizes: BTreeSet<_> = features.flat_map(wave_sizes).collect();
    if let [size] = Vec::from_iter(sizes)[..] {
        question.value().users().for_each(|call| call.replace_with_integer(size.into()));
    }
}

/// The IR that defines those of the `LINK_PREFIX` symbols that the part declares.
fn definitions(globals: &[Global], knows_places: bool) -> String {
    let named = |name: &str| globals.iter().copied().find(|global| *global.name() == *name.as_bytes());
    let entry = PARALLEL_ENTRIES.into_iter().find_map(named);
    let counts = entry.map(argument_counts).unwrap_or_default();
    let mut text = String::new();
    for global in globals.iter().filter(|global| global.name_starts_with(LINK_PREFIX)) {
        let name = String::from_utf8_lossy(&global.name()).into_owned();
        let constant = |bits: u32, value: u64| {
            format!("@{name} = addrspace({}) constant i{bits} {value}\n", global.address_space())
        };
        text += &match &name[LINK_PREFIX.len()..] {
            "may_nest" => constant(8, entry.is_some_and(|entry| !places::is_outside_regions(entry)).into()),
            "knows_places" => constant(8, knows_places.into()),
            "all_spmd" => constant(8, named(KERNEL_START).is_some_and(openmp::starts_only_spmd).into()),
            "place" => format!("define i32 @{name}() {{\nret i32 {}\n}}\n", Place::Anywhere as u64),
            "largest_local" => constant(64, largest_local(globals, named("__kmpc_copyprivate"))),
            "arguments" => {
                format!(
                    "@{name} = addrspace({SHARED_MEMORY}) global [{} x ptr] undef\n",
                    counts.last().map_or(1, |&most| most.max(1))
                )
            }
            "call_region" => call_region(&name, &counts),
            "side_effect" => empty_assembly(&name, "inaccessiblemem: readwrite", ""),
            "clobber" => empty_assembly(&name, "readwrite", ""),
            other => match other.strip_prefix("has_") {
                Some(function) => constant(8, named(function).is_some().into()),
                None => continue,
            },
        };
    }
    text
}

fn empty_assembly(name: &str, memory: &str, more_assumptions: &str) -> String {
    format!(
        "define void @{name}() alwaysinline nounwind {{\ncall void asm sideeffect \"\", \"\"() nosync nocallback \
         nofree nounwind willreturn memory({memory}) \
         \"llvm.assume\"=\"ompx_no_call_asm,omp_no_parallelism{more_assumptions}\"\n\
         ret void\n}}\n"
    )
}

fn argument_counts(entry: Global) -> BTreeSet<u64> {
    let seen = values_passed(entry, ARGUMENT_COUNT_POSITION);
    let unseen = (!entry.linkage().is_local() || seen.is_none()).then_some(0..=MOST_UNSEEN_ARGUMENTS);
    seen.into_iter().flatten().chain(unseen.into_iter().flatten()).collect()
}

/// The most bytes that one variable on a stack has. If `user` is exported, ready-made code may pass it one too.
fn largest_local(globals: &[Global], user: Option<Global>) -> u64 {
    let unseen = user.filter(|user| !user.linkage().is_local()).map(|_| LARGEST_UNSEEN_LOCAL);
    let instructions = globals.iter().flat_map(|function| function.instructions());
    instructions.filter_map(|instruction| instruction.stack_bytes()).chain(unseen).max().unwrap_or(0)
}

fn call_region(name: &str, counts: &BTreeSet<u64>) -> String {
    let (mut cases, mut blocks) = (String::new(), String::new());
    for count in counts {
        cases += &format!(" i64 {count}, label %with{count}");
        blocks += &format!("with{count}:\n");
        let mut arguments = String::new();
        for n in 0..*count {
            blocks += &format!("%at{count}.{n} = getelementptr inbounds ptr, ptr %list, i64 {n}\n");
            blocks += &format!("%value{count}.{n} = load ptr, ptr %at{count}.{n}\n");
            arguments += &format!(", ptr %value{count}.{n}");
        }
        blocks += &format!("call void %region(ptr %thread, ptr %bound{arguments}) convergent\nret void\n");
    }
    format!(
        "declare void @llvm.trap()\n\
         define void @{name}(ptr %region, ptr %thread, ptr %bound, ptr %list, i64 %count) alwaysinline convergent \
         nounwind {{\nswitch i64 %count, label %other [{cases}]\n{blocks}other:\ncall void @llvm.trap()\nunreachable\n}}\n"
    )
}
