//! Single instructions, against values worked out from the PTX manual and against the host's arithmetic.

mod common;

use common::{run, seeded};
use proptest::prelude::*;

/// The low `bits` of the result that `instructions` leave in `%d`.
fn result(bits: u32, instructions: &str) -> u64 {
    run(1, &format!(".reg .b64 %d; {instructions}; st.u{bits} [%mine], %d;")).unwrap()[0]
}

#[track_caller]
fn check(bits: u32, cases: &[(&str, u64)]) {
    for &(instructions, expected) in cases {
        let found = result(bits, instructions);
        assert!(found == expected, "{instructions} gave {found:#x}, not {expected:#x}");
    }
}

#[test]
fn integer_edges() {
    check(
        32,
        &[
            ("div.s32 %d, -7, 2", -3i32 as u32 as u64),
            ("div.s32 %d, 0x80000000, -1", 0x8000_0000),
            ("div.u32 %d, 1, 0", 0xFFFF_FFFF),
            ("rem.s32 %d, -7, 2", 0xFFFF_FFFF),
            ("min.s32 %d, -1, 1", 0xFFFF_FFFF),
            ("min.u32 %d, -1, 1", 1),
            ("add.sat.s32 %d, 0x7FFFFFFF, 1", 0x7FFF_FFFF),
            ("shl.b32 %d, 1, 32", 0),
            ("shr.s32 %d, 0x80000000, 99", 0xFFFF_FFFF),
            ("shr.u32 %d, -1, 28", 0xF),
            ("mul.hi.s32 %d, -2, 3", 0xFFFF_FFFF),
            ("mul24.lo.s32 %d, 0xFFFFFF, 2", 0xFFFF_FFFE),
            ("sad.u32 %d, 3, 10, 100", 107),
        ],
    );
}

#[test]
fn bit_manipulation() {
    check(
        32,
        &[
            ("clz.b32 %d, 0", 32),
            ("clz.b64 %d, 1", 63),
            ("popc.b32 %d, -1", 32),
            ("brev.b32 %d, 3", 0xC000_0000),
            ("bfind.s32 %d, -1", 0xFFFF_FFFF),
            ("bfind.shiftamt.u32 %d, 16", 27),
            ("bfe.u32 %d, 0xABCD, 4, 8", 0xBC),
            ("bfe.s32 %d, 0xABCD, 4, 8", 0xFFFF_FFBC),
            ("bfi.b32 %d, 0x12, 0xFFFF, 4, 8", 0xF12F),
            ("prmt.b32 %d, 0x33221180, 0x77665544, 0x8741", 0xFF77_4411),
            ("prmt.b32.f4e %d, 0x33221100, 0x77665544, 7", 0x6655_4433),
            ("bmsk.wrap.b32 %d, 1, 34", 6),
            ("bmsk.clamp.b32 %d, 28, 40", 0xF000_0000),
            ("bmsk.clamp.b32 %d, 32, 4", 0),
            ("szext.wrap.s32 %d, 0x1C, 36", 0xFFFF_FFFC),
            ("szext.wrap.u32 %d, -1, 32", 0),
            ("szext.clamp.u32 %d, -1, 99", 0xFFFF_FFFF),
            ("shf.l.wrap.b32 %d, 0x80000000, 1, 33", 3),
            ("shf.r.clamp.b32 %d, 5, 6, 40", 6),
            ("mov.b32 %d, {0x1111, 0x2222}", 0x2222_1111),
            ("mov.b64 {_, %d}, 0x500000007", 5),
        ],
    );
}

#[test]
fn comparisons() {
    let cases = [
        ("setp.lt.s16 %p0, 0x8000, 1", 1),
        ("setp.lo.u16 %p0, 0x8000, 1", 0),
        ("setp.ne.f32 %p0, 0f7FC00000, 1.0", 0),
        ("setp.neu.f32 %p0, 0f7FC00000, 1.0", 1),
        ("setp.nan.f64 %p0, 1.0, 1.0", 0),
        ("setp.eq.ftz.f32 %p0, 0f00000001, 0.0", 1),
        ("setp.eq.u32 %p1|%p0, 1, 2", 1),
        ("mov.pred %p1, -1; setp.eq.and.u32 %p0, 1, 1, !%p1", 0),
        ("mov.pred %p1, -1; not.pred %p0, %p1", 0),
        ("testp.subnormal.f32 %p0, 0f00000001", 1),
    ];
    for (instructions, expected) in cases {
        check(32, &[(&format!("{instructions}; selp.u32 %d, 1, 0, %p0"), expected)]);
    }
}

#[test]
fn float_rounding_and_special_values() {
    check(
        32,
        &[
            ("add.rn.f32 %d, 1.0, 0f30000000", 0x3F80_0000),
            ("add.rp.f32 %d, 1.0, 0f30000000", 0x3F80_0001),
            ("sub.rz.f32 %d, 1.0, 0f30000000", 0x3F7F_FFFF),
            ("div.rm.f32 %d, 1.0, 3.0", 0x3EAA_AAAA),
            ("rcp.rn.f32 %d, 3.0", 0x3EAA_AAAB),
            ("sqrt.rp.f32 %d, 2.0", 0x3FB5_04F4),
            ("sqrt.rz.f32 %d, 2.0", 0x3FB5_04F3),
            ("fma.rn.f32 %d, 0f3F800001, 0f3F7FFFFE, -1.0", 0xA880_0000),
            ("mul.ftz.f32 %d, 0f80800000, 0.5", 0x8000_0000),
            ("add.sat.f32 %d, 0.75, 0.75", 0x3F80_0000),
            ("div.rn.f32 %d, 0.0, 0.0", 0x7FFF_FFFF),
            ("min.f32 %d, 0f7FC00000, 2.0", 0x4000_0000),
            ("min.NaN.f32 %d, 0f7FC00000, 2.0", 0x7FFF_FFFF),
            ("max.f32 %d, -0.0, 0.0", 0),
            ("copysign.f32 %d, -1.0, 2.0", 0xC000_0000),
            ("add.f16x2 %d, 0x40003C00, 0x40003C00", 0x4400_4000),
        ],
    );
}

#[test]
fn conversions() {
    check(
        32,
        &[
            ("cvt.s32.s8 %d, 0x180", 0xFFFF_FF80),
            ("cvt.sat.u8.s32 %d, -5", 0),
            ("cvt.rni.s32.f32 %d, 2.5", 2),
            ("cvt.rmi.s32.f64 %d, -2.5", -3i32 as u32 as u64),
            ("cvt.rzi.u32.f32 %d, -1.0", 0),
            ("cvt.rzi.s32.f32 %d, 0f7F800000", 0x7FFF_FFFF),
            ("cvt.rzi.s32.f32 %d, 0f7FC00000", 0),
            ("cvt.rz.f32.u32 %d, 0xFFFFFFFF", 0x4F7F_FFFF),
            ("cvt.rpi.f32.f32 %d, 1.25", 0x4000_0000),
            ("cvt.rn.f16.f32 %d, 1.5", 0x3E00),
            ("cvt.f32.f16 %d, 0xC100", 0xC020_0000),
            ("cvt.rn.bf16x2.f32 %d, 1.0, 2.0", 0x3F80_4000),
        ],
    );
}

#[test]
fn atomics_return_the_old_value_and_store_the_new() {
    let cases = [("inc.u32", 5, 0), ("inc.u32", 6, 6), ("dec.u32", 9, 4), ("max.s32", -1, 5), ("xor.b32", 1, 4)];
    for (operation, operand, new) in cases {
        let body = format!("st.u32 [%mine], 5; atom.{operation} %r0, [%mine], {operand}; st.u32 [%mine+4], %r0;");
        assert_eq!(run(1, &body).unwrap(), [(5 << 32) | new], "{operation} {operand}");
    }
    assert_eq!(run(4, "red.add.f64 [%buffer], 0.5;").unwrap()[0], 2f64.to_bits());
}

#[test]
fn vectors_the_stack_and_jump_tables() {
    check(
        64,
        &[
            ("st.v4.u16 [%mine], {1, 2, 3, 0x8004}; ld.v2.s32 {_, %d}, [%mine]", 0xFFFF_FFFF_8004_0003),
            ("alloca.u64 %rd0, 24, 8; cvta.local.u64 %rd1, %rd0; st.u64 [%rd1+16], 9; ld.local.u64 %d, [%rd0+16]", 9),
            (
                "stacksave.u64 %rd0; alloca.u64 %rd1, 8; stackrestore.u64 %rd0; alloca.u64 %d, 8; sub.u64 %d, %d, %rd1",
                0,
            ),
            ("mov.u64 %d, 0; T: .branchtargets A, B; brx.idx 1, T; A: add.u64 %d, %d, 1; B: add.u64 %d, %d, 2", 2),
        ],
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_carry_chain_is_wide_arithmetic(a: u64, b: u64) {
        let halves = format!("mov.b64 {{%r0, %r1}}, {a}; mov.b64 {{%r2, %r3}}, {b};");
        for (operation, expected) in [("add", a.wrapping_add(b)), ("sub", a.wrapping_sub(b))] {
            let chain = format!("{operation}.cc.u32 %r0, %r0, %r2; {operation}c.u32 %r1, %r1, %r3;");
            prop_assert_eq!(result(64, &format!("{halves} {chain} mov.b64 %d, {{%r0, %r1}}")), expected);
        }
        let chain = "mad.lo.cc.u32 %r4, %r0, %r1, %r2; madc.hi.u32 %r5, %r0, %r1, %r3; mov.b64 %d, {%r4, %r5}";
        prop_assert_eq!(result(64, &format!("{halves} {chain}")), ((a & 0xFFFF_FFFF) * (a >> 32)).wrapping_add(b));
    }

    #[test]
    fn high_products_match_the_host(a: u64, b: u64) {
        prop_assert_eq!(result(64, &format!("mul.hi.u64 %d, {a}, {b}")), ((u128::from(a) * u128::from(b)) >> 64) as u64);
        let signed = i128::from(a as i64) * i128::from(b as i64);
        prop_assert_eq!(result(64, &format!("mul.hi.s64 %d, {a}, {b}")), (signed >> 64) as u64);
    }

    #[test]
    fn directed_roundings_enclose_the_hosts_result(a in 1e-30..1e30f64, b in 1e-3..1e3f64) {
        let (x, y) = (format!("0d{:016X}", a.to_bits()), format!(", 0d{:016X}", b.to_bits()));
        for (operation, y, host) in [("add", &*y, a + b), ("mul", &y, a * b), ("div", &y, a / b), ("sqrt", "", a.sqrt())] {
            let [down, nearest, up] = ["rm", "rn", "rp"].map(|mode| result(64, &format!("{operation}.{mode}.f64 %d, {x}{y}")));
            prop_assert_eq!(nearest, host.to_bits());
            prop_assert!(down <= nearest && nearest <= up && up - down <= 1);
        }
    }
}
