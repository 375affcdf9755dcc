//! Symbols across PTX files follow nvlink's rules.

mod common;

use common::{Gpu, assert_fails, kernel};

/// What a kernel of the second file reads from `v`, after one of the first file has added 100 to it.
fn seen_across(first: &str, second: &str) -> u64 {
    let writer = first.to_owned() + &kernel("write", "red.global.add.u32 [v], 100;");
    let reader = second.to_owned() + &kernel("read", "ld.global.u32 %r0, [v]; st.u32 [%mine], %r0;");
    let mut gpu = Gpu::load(0, &[&writer, &reader]).unwrap();
    gpu.run("write", 1, 1).unwrap();
    gpu.run("read", 1, 1).unwrap()[0]
}

#[test]
fn a_private_variable_is_copied() {
    assert_eq!(seen_across(".global .u32 v = 1;", ".global .u32 v = 2;"), 2);
    assert_eq!(seen_across(".visible .global .u32 v = 1;", ".global .u32 v = 2;"), 2);
}

#[test]
fn an_exported_variable_exists_once() {
    assert_eq!(seen_across(".visible .global .u32 v = 1;", ".extern .global .u32 v;"), 101);
    assert_eq!(seen_across(".extern .global .u32 v;", ".visible .global .u32 v = 2;"), 102);
}

#[test]
fn the_first_weak_definition_wins_unless_there_is_a_strong_one() {
    assert_eq!(seen_across(".weak .global .u32 v = 1;", ".weak .global .u32 v = 2;"), 101);
    assert_eq!(seen_across(".weak .global .u32 v = 1;", ".visible .global .u32 v = 2;"), 102);
    assert_eq!(seen_across(".common .global .u32 v;", ".visible .global .u32 v = 2;"), 102);
}

#[test]
fn the_largest_common_definition_wins() {
    let gpu = Gpu::load(0, &[".common .global .u32 v;", ".common .global .u32 v[3];"]).unwrap();
    assert_eq!(gpu.device.variable(gpu.module, "v").unwrap().1, 12);
}

#[test]
fn two_strong_definitions_are_refused() {
    let definition = ".visible .global .u32 v;";
    assert_fails(Gpu::load(0, &[definition, definition]), &["v is defined in both 0.ptx and 1.ptx"]);
}

#[test]
fn another_files_private_symbol_is_undefined() {
    let mut gpu = Gpu::load(0, &[".func f() {}", &kernel("k", "call f;")]).unwrap();
    assert_fails(gpu.run("k", 1, 1), &["1.ptx:2", "undefined symbol f"]);
    assert_fails(Gpu::load(0, &[".global .u32 v;", ".global .u64 p = v;"]), &["1.ptx", "undefined symbol v"]);
}

#[test]
fn a_table_reaches_another_files_function_and_its_alias() {
    let library = ".visible .func (.param .b32 r) twice(.param .b32 x) {
            .reg .b32 %r; ld.param.u32 %r, [x]; add.u32 %r, %r, %r; st.param.b32 [r], %r; ret; }
        .visible .func (.param .b32 r) double(.param .b32 x);
        .alias double, twice;";
    let user = ".global .u64 table[2] = {twice, double};".to_owned()
        + &kernel(
            "k",
            "mov.u64 %rd0, table; mad.wide.u32 %rd0, %t, 8, %rd0; ld.global.u64 %rd1, [%rd0]; add.u32 %r0, %t, 10;
             { .param .b32 a; .param .b32 r; st.param.b32 [a], %r0;
               shape: .callprototype (.param .b32 _) _ (.param .b32 _);
               call (r), %rd1, (a), shape; ld.param.b32 %r0, [r]; }
             st.u32 [%mine], %r0;",
        );
    assert_eq!(Gpu::load(0, &[&user, library]).unwrap().run("k", 1, 2).unwrap(), [20, 22]);
}

#[test]
fn initializers_hold_offsets_and_single_bytes_of_addresses() {
    let bytes: Vec<_> = (0..8).map(|byte| format!("{:#X}(generic(v)+4)", 0xFFu64 << (8 * byte))).collect();
    let text = format!(".global .u32 v[2]; .global .u8 packed[10] = {{7, {}}};", bytes.join(", "));
    let mut gpu = Gpu::load(0, &[&text]).unwrap();
    let [v, packed] = ["v", "packed"].map(|name| gpu.device.variable(gpu.module, name).unwrap().0);
    assert_eq!(gpu.device.memory(packed, 10).unwrap(), [&[7], &(v + 4).to_le_bytes()[..], &[0]].concat());
}
