//! Checks an AMD image: each kernel's descriptor must have room for the code that it reaches in other parts.

use crate::device::abi::amd_registers;
use crate::device::codegen::Needs;
use crate::device::schedule::Finished;
use crate::image::kernel_name;
use crate::report::diagnostics::OWN_FAULT;
use anyhow::{Context, Result, bail};
use object::{Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;

const DESCRIPTOR_BYTES: u64 = 64;

pub fn check(image: &[u8], parts: &[Finished], processor: &str) -> Result<()> {
    let file = object::File::parse(image)?;
    let symbols = file.dynamic_symbols().chain(file.symbols());
    let descriptors: FxHashMap<_, _> =
        symbols.filter_map(|symbol| Some((symbol.name_bytes().ok()?.strip_suffix(b".kd")?, symbol))).collect();
    for (kernel, needs) in parts.iter().flat_map(|part| &part.kernel_needs) {
        let descriptor = descriptors.get(&**kernel).and_then(|symbol| {
            file.section_by_index(symbol.section_index()?).ok()?.data_range(symbol.address(), DESCRIPTOR_BYTES).ok()?
        });
        let descriptor =
            descriptor.with_context(|| format!("the image has no descriptor for {}", kernel_name(kernel)))?;
        if let Some((what, has, needed)) = shortfall(descriptor, needs, processor) {
            bail!(
                "the kernel {} has {has} {what}, and the code that it calls needs {needed}. {OWN_FAULT}",
                kernel_name(kernel)
            );
        }
    }
    Ok(())
}

/// The first figure that is too low: what it counts, what the kernel has and what it needs.
///
/// The layout is that of LLVM's AMDGPUUsage, "Kernel Descriptor".
fn shortfall(descriptor: &[u8], needs: &Needs, processor: &str) -> Option<(&'static str, u64, u64)> {
    let word = |at: usize| descriptor[at..at + 4].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    let (resources3, resources1, resources2, properties) = (word(44), word(48), word(52), word(56));
    let is_one_file = amd_registers::are_in_one_file(processor);
    let vectors = ((resources1 & 63) + 1) * if is_one_file || properties >> 10 & 1 == 1 { 8 } else { 4 };
    let first_accumulator = ((resources3 & 63) + 1) * 4;
    let (vectors, accumulators) = if is_one_file {
        (vectors.min(first_accumulator), vectors.saturating_sub(first_accumulator))
    } else {
        (vectors, vectors)
    };
    // From gfx10 on, every wave has all scalar registers.
    let scalars = if processor.starts_with("gfx9") { ((resources1 >> 6 & 15) + 1) * 8 } else { u64::MAX };
    let special = amd_registers::special(processor, needs.uses_flat_scratch).1;
    let needed_scalars = if needs.scalar_registers > 0 { needs.scalar_registers + special } else { 0 };
    let figures = [
        ("vector registers", vectors, needs.vector_registers),
        ("accumulation registers", accumulators, needs.accumulation_registers),
        ("scalar registers", scalars, needed_scalars),
        ("bytes of shared memory", word(0), needs.shared_memory),
        ("bytes of stack", word(4) * (resources2 & 1), needs.stack),
        ("dynamic stacks", properties >> 11 & 1, needs.is_stack_dynamic.into()),
    ];
    figures.into_iter().find(|(_, has, needed)| has < needed)
}

#[test]
fn each_figure_of_a_descriptor_is_compared() {
    // 48 vector and 8 accumulation registers, 40 scalar ones, 100 bytes of shared memory and 16 of stack.
    let mut descriptor = [0; DESCRIPTOR_BYTES as usize];
    (descriptor[0], descriptor[4], descriptor[44], descriptor[48], descriptor[49], descriptor[52]) =
        (100, 16, 11, 6, 1, 1);
    let fits = Needs {
        vector_registers: 48,
        accumulation_registers: 8,
        scalar_registers: 34,
        uses_flat_scratch: true,
        stack: 16,
        shared_memory: 100,
        ..Needs::default()
    };
    let lacking = |needs: Needs| shortfall(&descriptor, &needs, "gfx90a").map(|(what, ..)| what);
    assert_eq!(lacking(fits), None);
    assert_eq!(lacking(Needs { vector_registers: 49, ..fits }), Some("vector registers"));
    assert_eq!(lacking(Needs { accumulation_registers: 9, ..fits }), Some("accumulation registers"));
    assert_eq!(lacking(Needs { scalar_registers: 35, ..fits }), Some("scalar registers"));
    assert_eq!(lacking(Needs { shared_memory: 101, ..fits }), Some("bytes of shared memory"));
    assert_eq!(lacking(Needs { stack: 17, ..fits }), Some("bytes of stack"));
    assert_eq!(lacking(Needs { is_stack_dynamic: true, ..fits }), Some("dynamic stacks"));
}
