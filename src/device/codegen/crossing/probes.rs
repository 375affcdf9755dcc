//! Measures an AMD function with kernels that do nothing but call it. The back end reports on kernels alone.
//!
//! The first probe's registers and stack are the function's. The second holds values during the call, and lists the
//! scalar registers that the back end chose for them. Those are registers that the function leaves alone.

use crate::device::abi::{FEATURES_ATTRIBUTE, Name, ONE_WAVE_OF_THREADS, THREADS_ATTRIBUTE, amd_notes, amd_registers};
use crate::device::codegen::interface::Needs;
use crate::ffi::llvm::{Attribute, Global, Visibility};
use crate::report::diagnostics::OWN_FAULT;
use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};
use rmpv::Value;
use rustc_hash::FxHashMap;
use std::ffi::CStr;

pub const SECTION: &CStr = c".text.offlink.probes";
/// Enough to fill the registers below the return address.
const HELD_VALUES: usize = 28;
/// In the second probe's code, this is followed by one word for each value: an instruction that copies it onto itself.
const LIST_MARK: &str = "heldhere";
const LIST_BYTES: usize = LIST_MARK.len() + 4 * HELD_VALUES;
/// In an instruction, higher numbers stand for special registers.
const NUMBERED_SCALARS: u8 = 102;

/// The names of a function's probes.
pub type Probes = [Name; 2];

pub fn add(function: Global, processor: &str) -> Probes {
    // The back end would drop a call without effects whose result is unused.
    function.set(Attribute::WillReturn, false);
    let copies: String = (0..HELD_VALUES).map(|at| format!("\ns_mov_b32 ${at}, ${at}")).collect();
    let list = format!(".ascii \"{LIST_MARK}\"{copies}");
    [(".probe", 0, ""), (".holder", HELD_VALUES, &list)].map(|(suffix, held, afterwards)| {
        let name = [&function.name()[..], suffix.as_bytes()].concat();
        // A kernel's SGPR count includes the special registers that it uses. The first probe uses them all, so that a
        // known number can be subtracted.
        let probe =
            function.add_calling_kernel(&name, &amd_registers::special(processor, held == 0).0, held, afterwards);
        probe.set_section(SECTION);
        probe.set_visibility(Visibility::Hidden);
        probe.set_text_attribute(THREADS_ATTRIBUTE, ONE_WAVE_OF_THREADS);
        copy_target_attributes(function, probe);
        probe.name()
    })
}

/// Copies the attributes that make a call between the two target the same GPU and pass on the same implicit inputs.
pub fn copy_target_attributes(from: Global, to: Global) {
    from.text_promises().iter().for_each(|(key, value)| to.set_text_attribute(key, value.as_bytes()));
    from.text_attribute(FEATURES_ATTRIBUTE).into_iter().for_each(|it| to.set_text_attribute(FEATURES_ATTRIBUTE, it));
}

/// Reads the probes' figures, and takes them off the object's list of kernels.
pub fn take(object: &mut [u8], probes: &[Probes], processor: &str) -> Result<Vec<Needs>> {
    let mut notes: FxHashMap<_, _> = probes.iter().flatten().map(|name| (&**name, Value::Nil)).collect();
    let edited = amd_notes::edit(object, |metadata| {
        let Value::Map(fields) = metadata else { return };
        for (_, kernels) in fields.iter_mut().filter(|(key, _)| key.as_str() == Some("amdhsa.kernels")) {
            let Value::Array(kernels) = kernels else { continue };
            kernels.retain(|kernel| {
                let note = kernel[".name"].as_slice().and_then(|name| notes.get_mut(name));
                note.map(|note| *note = kernel.clone()).is_none()
            });
        }
    });
    let measured = edited.and_then(|()| code_by_name(object)).and_then(|code| {
        let measure = |[first, second]: &Probes| {
            let needs = read(&notes[&**first], processor)?;
            let held = held_registers(code.get(&**first)?, code.get(&**second)?);
            Some(held.and_then(|held| refine(needs, held, &notes[&**second], processor)).unwrap_or(needs))
        };
        probes.iter().map(measure).collect()
    });
    measured.with_context(|| format!("LLVM does not report its functions' registers. {OWN_FAULT}"))
}

fn code_by_name(object: &[u8]) -> Option<FxHashMap<&[u8], &[u8]>> {
    let file = object::File::parse(object).ok()?;
    let section = file.section_by_name_bytes(SECTION.to_bytes())?;
    let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(section.index()));
    symbols.map(|it| Some((it.name_bytes().ok()?, section.data_range(it.address(), it.size()).ok()??))).collect()
}

/// The needs that the note of a first probe shows.
fn read(kernel: &Value, processor: &str) -> Option<Needs> {
    let (all, accumulation_registers) = (kernel[".vgpr_count"].as_u64()?, kernel[".agpr_count"].as_u64().unwrap_or(0));
    let scalar_registers = kernel[".sgpr_count"].as_u64()?.saturating_sub(amd_registers::special(processor, true).1);
    let changed = (0..scalar_registers.min(u128::BITS.into())).filter(|&it| !amd_registers::is_preserved('s', it));
    // A kernel that sets up no stack pointer has made no call, and so has measured nothing.
    (scalar_registers > amd_registers::STACK_POINTERS[0]).then_some(Needs {
        vector_registers: if amd_registers::are_in_one_file(processor) {
            all.checked_sub(accumulation_registers)?
        } else {
            all
        },
        accumulation_registers,
        scalar_registers,
        changed_scalars: changed.fold(0, |mask, number| mask | 1 << number),
        uses_flat_scratch: true,
        stack: kernel[".private_segment_fixed_size"].as_u64()?,
        is_stack_dynamic: kernel[".uses_dynamic_stack"].as_bool()?,
        ..Needs::default()
    })
}

/// A bit for each scalar register in which the second probe holds a value. None if that probe, its list aside, is
/// longer than the first: the extra instructions may move a value out of the call's way and back.
fn held_registers(first: &[u8], second: &[u8]) -> Option<u128> {
    let list = second[memchr::memmem::find(second, LIST_MARK.as_bytes())?..].get(LIST_MARK.len()..LIST_BYTES)?;
    let bit = |word: &[u8]| (word[0] == word[2] & 127 && word[0] < NUMBERED_SCALARS).then(|| 1 << word[0]);
    let held = list.chunks(4).try_fold(0, |mask, word| Some(mask | bit(word)?));
    held.filter(|_| second.len() - LIST_BYTES <= first.len())
}

/// Narrows `needs` by what the second probe shows: the registers that the function leaves alone, and whether it uses
/// flat scratch.
fn refine(needs: Needs, held: u128, holder: &Value, processor: &str) -> Option<Needs> {
    let numbered = needs.scalar_registers.max((u128::BITS - held.leading_zeros()).into());
    let special = holder[".sgpr_count"].as_u64()?.checked_sub(numbered)?;
    let uses_flat_scratch = special >= amd_registers::special(processor, true).1;
    Some(Needs { changed_scalars: needs.changed_scalars & !held, uses_flat_scratch, ..needs })
}

#[test]
fn held_registers_count_only_if_no_instruction_moved_them() {
    let holder = |last: u8| {
        let copies = [[4, 0, 128 + 4, 190].repeat(HELD_VALUES - 1), vec![last, 0, 128 + last, 190]].concat();
        [&[0; 8], LIST_MARK.as_bytes(), &copies, &[0; 4]].concat()
    };
    assert_eq!(held_registers(&[0; 12], &holder(17)), Some(1 << 4 | 1 << 17));
    assert_eq!(held_registers(&[0; 8], &holder(17)), None);
    assert_eq!(held_registers(&[0; 12], &holder(106)), None, "VCC");
}
