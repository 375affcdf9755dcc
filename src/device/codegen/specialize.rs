//! Defines what `runtime-lib/base/link.h` declares, from the code of one part, and drops the branches that this settles.
//! OpenMPOpt then has far less to analyse.

use super::nesting;
use crate::device::draft::values_passed;
use crate::ffi::llvm::{Context, Global, Linkage, Llvm, Module, TargetMachine};
use anyhow::Result;
use std::collections::BTreeSet;

const PREFIX: &str = "__kmpc_link_";
const PARALLEL_ENTRIES: [&str; 2] = ["__kmpc_parallel_51", "__kmpc_parallel_60"];
const STRUCTOR_KERNELS: [&str; 4] =
    ["nvptx$device$init", "nvptx$device$fini", "amdgcn.device.init", "amdgcn.device.fini"];
const ARGUMENT_COUNT_POSITION: usize = 8;
/// What a ready-made object, whose code we cannot read, is taken to stay within.
const MOST_UNSEEN_ARGUMENTS: u64 = 64;
const LARGEST_UNSEEN_LOCAL: u64 = 16 << 10;

/// Does nothing to a part with another runtime.
pub fn specialize<'c>(llvm: &Llvm, context: &'c Context, machine: &TargetMachine, part: &mut Module<'c>) -> Result<()> {
    let text = definitions(&part.globals());
    if text.is_empty() {
        return Ok(());
    }
    // The part's own context discards names, and so cannot read text.
    let mut supplied = context.parse_bitcode(&Context::new(llvm).parse_text(&text)?.to_bitcode())?;
    machine.adopt(&mut supplied);
    part.link(supplied)?;
    for global in part.globals().into_iter().filter(|global| global.name_starts_with(PREFIX)) {
        global.set_linkage(Linkage::Internal);
    }
    // Or the state that they store would keep OpenMPOpt from folding that of other kernels. C++ cannot say it.
    let runs_structors = |function: &Global| STRUCTOR_KERNELS.iter().any(|name| *function.name() == *name.as_bytes());
    part.defined_functions().filter(runs_structors).for_each(|kernel| kernel.set_text_attribute("kernel", b""));
    machine.run_passes(part, "function(instsimplify,simplifycfg)")
}

fn definitions(globals: &[Global]) -> String {
    let named = |name: &str| globals.iter().copied().find(|global| *global.name() == *name.as_bytes());
    let entry = PARALLEL_ENTRIES.into_iter().find_map(named);
    let counts = entry.map(argument_counts).unwrap_or_default();
    let mut text = String::new();
    for global in globals.iter().filter(|global| global.name_starts_with(PREFIX)) {
        let name = String::from_utf8_lossy(&global.name()).into_owned();
        let constant = |bits: u32, value: u64| {
            format!("@{name} = addrspace({}) constant i{bits} {value}\n", global.address_space())
        };
        text += &match &name[PREFIX.len()..] {
            "may_nest" => constant(8, entry.is_some_and(nesting::may_nest).into()),
            "largest_local" => constant(64, largest_local(globals, named("__kmpc_copyprivate"))),
            "arguments" => {
                format!(
                    "@{name} = addrspace(3) global [{} x ptr] undef\n",
                    counts.last().map_or(1, |&most| most.max(1))
                )
            }
            "call_region" => call_region(&name, &counts),
            "side_effect" => empty_assembly(&name, "inaccessiblemem: readwrite"),
            "clobber" => empty_assembly(&name, "readwrite"),
            other => match other.strip_prefix("has_") {
                Some(function) => constant(8, named(function).is_some().into()),
                None => continue,
            },
        };
    }
    text
}

fn empty_assembly(name: &str, memory: &str) -> String {
    format!(
        "define void @{name}() alwaysinline nounwind {{\ncall void asm sideeffect \"\", \"\"() nosync nocallback \
         nofree nounwind willreturn memory({memory}) \"llvm.assume\"=\"ompx_no_call_asm,omp_no_parallelism\"\n\
         ret void\n}}\n"
    )
}

fn argument_counts(entry: Global) -> BTreeSet<u64> {
    let seen = values_passed(entry, ARGUMENT_COUNT_POSITION);
    let unseen = (!entry.linkage().is_local() || seen.is_none()).then_some(0..=MOST_UNSEEN_ARGUMENTS);
    seen.into_iter().flatten().chain(unseen.into_iter().flatten()).collect()
}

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
