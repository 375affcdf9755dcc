//! Integers of 128 bits: NVIDIA's back end cannot convert them to floats or back, and few GPUs access them atomically.

use super::adaptor::{Adaptor, convert, library_type};
use crate::device::abi::{GENERIC_MEMORY, STACK_MEMORY};
use crate::ffi::llvm::{Operation, Value};
use crate::select::Vendor;

pub fn adaptor(instruction: Value, operation: Operation, vendor: Vendor, major: u32) -> Option<Adaptor> {
    let operand = |index| instruction.operands().nth(index);
    // LLVM expands wider ones itself.
    let is_wide = |value: Value| vendor == Vendor::Nvidia && matches!(value.integer_bits(), Some(65..=128));
    let lacks_atomics = |value: Value| value.integer_bits() == Some(128) && !has_wide_atomics(instruction, major);
    match operation {
        Operation::FromInteger { is_signed } if is_wide(operand(0)?) => from_integer(instruction, is_signed),
        Operation::ToInteger { is_signed } if is_wide(instruction) => to_integer(instruction, is_signed),
        Operation::AtomicLoad if lacks_atomics(instruction) => {
            Some(atomic("load", operand(0)?, 'a', vendor, &format!("{LOAD}{OLD}ret i128 %old\n")))
        }
        Operation::AtomicStore if lacks_atomics(operand(0)?) => {
            let store =
                "store i128 %a, ptr %new\ncall void @__atomic_store(i64 16, ptr %object, ptr %new, i32 5)\nret void\n";
            Some(atomic("store", operand(1)?, 'b', vendor, store))
        }
        Operation::CompareExchange if lacks_atomics(operand(1)?) => {
            let pair = "%half = insertvalue { i128, i1 } poison, i128 %old, 0\n\
                        %pair = insertvalue { i128, i1 } %half, i1 %done, 1\nret { i128, i1 } %pair\n";
            let body = format!("store i128 %b, ptr %seen\nstore i128 %c, ptr %new\n{EXCHANGE}{OLD}{pair}");
            Some(atomic("cmpxchg", operand(0)?, 'a', vendor, &body))
        }
        Operation::ReadModifyWrite(Some(operator)) if lacks_atomics(instruction) => {
            let update = match operator {
                "xchg" => "%next = bitcast i128 %b to i128".into(),
                "nand" => "%both = and i128 %old, %b\n%next = xor i128 %both, -1".into(),
                "smax" | "smin" | "umax" | "umin" => {
                    let order = operator.replace("max", "gt").replace("min", "lt");
                    format!("%stays = icmp {order} i128 %old, %b\n%next = select i1 %stays, i128 %old, i128 %b")
                }
                _ => format!("%next = {operator} i128 %old, %b"),
            };
            let body = format!(
                "{LOAD}br label %again\nagain:\n{OLD}{update}\nstore i128 %next, ptr %new\n{EXCHANGE}\
                 br i1 %done, label %end, label %again\nend:\nret i128 %old\n"
            );
            Some(atomic(operator, operand(0)?, 'a', vendor, &body))
        }
        _ => None,
    }
}

fn has_wide_atomics(instruction: Value, major: u32) -> bool {
    let number = || {
        let processor = instruction.function()?.text_attribute("target-cpu")?.strip_prefix(b"sm_")?;
        str::from_utf8(processor).ok()?.trim_end_matches(char::is_alphabetic).parse::<u32>().ok()
    };
    major >= 22 && number().is_some_and(|number| number >= 90)
}

/// The library's name for a float type.
fn mode(float: &str) -> &'static str {
    if float == "float" { "sf" } else { "df" }
}

fn from_integer(instruction: Value, is_signed: bool) -> Option<Adaptor> {
    let (from, to) = (instruction.operands().next()?.type_text(), instruction.type_text());
    let float = library_type(&to)?.0;
    let function = format!("__float{}ti{}", if is_signed { "" } else { "un" }, mode(float));
    let body = convert("%wide", if is_signed { "sext" } else { "zext" }, "%a", &from, "i128")
        + &format!("%float = call {float} @{function}(i128 %wide)\n")
        + &convert("%result", "fptrunc", "%float", float, &to)
        + &format!("ret {to} %result\n");
    Some(Adaptor {
        declarations: vec![format!("declare {float} @{function}(i128)")],
        purpose: function,
        body,
        is_pure: true,
    })
}

fn to_integer(instruction: Value, is_signed: bool) -> Option<Adaptor> {
    let (from, to) = (instruction.operands().next()?.type_text(), instruction.type_text());
    let float = library_type(&from)?.0;
    let function = format!("__fix{}{}ti", if is_signed { "" } else { "uns" }, mode(float));
    let body = convert("%float", "fpext", "%a", &from, float)
        + &format!("%wide = call i128 @{function}({float} %float)\n")
        + &convert("%result", "trunc", "%wide", "i128", &to)
        + &format!("ret {to} %result\n");
    Some(Adaptor {
        declarations: vec![format!("declare i128 @{function}({float})")],
        purpose: function,
        body,
        is_pure: true,
    })
}

const LOAD: &str = "call void @__atomic_load(i64 16, ptr %object, ptr %seen, i32 5)\n";
const OLD: &str = "%old = load i128, ptr %seen\n";
const EXCHANGE: &str =
    "%done = call zeroext i1 @__atomic_compare_exchange(i64 16, ptr %object, ptr %seen, ptr %new, i32 5, i32 5)\n";
const ATOMICS: [&str; 3] = [
    "declare void @__atomic_load(i64, ptr, ptr, i32) convergent",
    "declare void @__atomic_store(i64, ptr, ptr, i32) convergent",
    "declare zeroext i1 @__atomic_compare_exchange(i64, ptr, ptr, ptr, i32, i32) convergent",
];

/// `rest` gets generic pointers to the object, which is that parameter, and to two variables `%seen` and `%new`.
fn atomic(purpose: &str, object: Value, parameter: char, vendor: Vendor, rest: &str) -> Adaptor {
    let (space, on_stack) = match vendor {
        Vendor::Amd => (STACK_MEMORY, format!("ptr addrspace({STACK_MEMORY})")),
        _ => (GENERIC_MEMORY, "ptr".into()),
    };
    let mut body = convert("%object", "addrspacecast", &format!("%{parameter}"), &object.type_text(), "ptr");
    for name in ["%seen", "%new"] {
        body += &format!("{name}.own = alloca i128, align 16, addrspace({space})\n");
        body += &convert(name, "addrspacecast", &format!("{name}.own"), &on_stack, "ptr");
    }
    Adaptor { purpose: purpose.into(), body: body + rest, declarations: ATOMICS.map(Into::into).into(), is_pure: false }
}
