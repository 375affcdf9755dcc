//! The parser reads back what was written, and nothing makes it or the decoder panic.

mod common;

use common::{Gpu, assert_fails, seeded};
use gpu_sim::ptx::{Datum, Linkage, Literal, Operand, Space, Statement, parse};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Tokens are separated by spaces, so that tests can rearrange them.
const SAMPLE: &str = ".version 8.5 \n .target sm_80 , debug \n .address_size 64 \n .file 1 \"a;b.c\" \n \
    .extern .func ( .param .b64 r ) malloc ( .param .b64 n ) ; \n \
    .weak .global .align 8 .u64 table [ 3 ] = { -1 , generic ( table ) + 8 , f } ; \n \
    .func f ( .param .align 4 .b8 x [ 8 ] ) .noreturn { trap ; } \n \
    .visible .entry k ( .param .u64 .ptr .global .align 1 p ) .maxntid 128 , 1 , 1 { \n \
    .reg .b32 %r < 4 > ; .reg .pred %p ; .shared .u32 s ; .local .b8 depot [ 16 ] ; \n .loc 1 2 3 \n \
    L : @ ! %p bra L ; ld.shared.v2.u32 { %r0 , %r1 } , [ s + -4 ] ; setp.lt.f32 %p | _ , %r0 , 0f3F800000 ; \n \
    mov.b64 { %r0 , %r1 } , depot ; add.cc.u32 %r0 , %r1 , 1 ; cvt.rn.f32.s32 %r0 , %r1 ; bar.sync 0 , 32 ; \n \
    atom.cas.b32 %r0 , [ %r1 ] , 0 , 1 ; shfl.sync.up.b32 %r0 , %r1 , 1 , 0 , -1 ; alloca.u64 %r0 , 8 , 8 ; \n \
    { .param .b64 a ; call.uni ( a ) , malloc , ( a ) ; } } \n .section .debug_info { .b8 1 , 2 }";

#[test]
fn reads_what_llvm_writes() {
    let module = parse(SAMPLE).unwrap();
    let [table] = &module.variables[..] else { panic!("one variable") };
    assert_eq!((table.name, table.linkage, table.space, table.size), ("table", Linkage::Weak, Space::Global, 24));
    assert_eq!(table.initializer[1], Datum::Address { symbol: "table", offset: 8, generic: true, mask: u64::MAX });
    let [f, k] = &module.functions[..] else { panic!("two definitions") };
    assert_eq!((f.name, f.is_kernel, f.parameters[0].size), ("f", false, 8));
    assert_eq!((k.is_kernel, k.max_threads, k.parameters[0].align, k.last_line), (true, Some(128), 8, 14));
}

#[test]
fn a_syntax_error_names_file_and_line() {
    assert_fails(Gpu::load(0, &["\n.entry k() {\nadd.u32 %r0 %r1;\n}"]), &["0.ptx:3: expected `;`, found `%r1`"]);
    assert_fails(Gpu::load(0, &[".entry k() {"]), &["found the end of the file"]);
    assert_fails(Gpu::load(0, &[".global .u8 v[1] = {1, 2};"]), &["too many initializers"]);
    assert_fails(Gpu::load(0, &[&format!(".entry k() {}", "{".repeat(100_000))]), &["nested too deeply"]);
    assert_fails(Gpu::load(0, &[".global .u64 v[0xFFFFFFFFFFFF];"]), &["0.ptx: no device memory for v"]);
}

#[derive(Clone, Debug)]
enum Written {
    Name(String),
    Decimal(i64),
    Hex(u64),
    Single(u32),
    Double(u64),
    Memory(String, i32),
    Vector(Vec<String>),
}

impl Written {
    fn text(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::Decimal(value) => value.to_string(),
            Self::Hex(value) => format!("{value:#x}U"),
            Self::Single(bits) => format!("0f{bits:08X}"),
            Self::Double(bits) => format!("0d{bits:016X}"),
            Self::Memory(base, offset) => format!("[{base}+{offset}]"),
            Self::Vector(names) => format!("{{{}}}", names.join(",")),
        }
    }

    fn operand(&self) -> Operand<'_> {
        match *self {
            Self::Name(ref name) => Operand::Name(name),
            Self::Decimal(value) => Operand::Literal(Literal::Integer(value as u64)),
            Self::Hex(value) => Operand::Literal(Literal::Integer(value)),
            Self::Single(bits) => Operand::Literal(Literal::Single(bits)),
            Self::Double(bits) => Operand::Literal(Literal::Double(bits)),
            Self::Memory(ref base, offset) => Operand::Memory(Some(base), offset as u64),
            Self::Vector(ref names) => Operand::List(names.iter().map(|name| Operand::Name(name)).collect()),
        }
    }
}

fn written_operand() -> impl Strategy<Value = Written> {
    const NAME: &str = "[%$_a-zA-Z][$_a-zA-Z0-9]{1,6}";
    prop_oneof![
        NAME.prop_map(Written::Name),
        any::<i64>().prop_map(Written::Decimal),
        any::<u64>().prop_map(Written::Hex),
        any::<u32>().prop_map(Written::Single),
        any::<u64>().prop_map(Written::Double),
        (NAME, any::<i32>()).prop_map(|(base, offset)| Written::Memory(base, offset)),
        prop::collection::vec(NAME, 1..5).prop_map(Written::Vector),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_instruction_survives_any_layout(
        mnemonic in "[a-z]{2,5}(\\.[a-z0-9]{1,4}){0,3}",
        operands in prop::collection::vec(written_operand(), 0..5),
        gap in select(&[" ", "\t", "\r\n", " // a; {\n", "/* ; \n\n */"][..]),
    ) {
        let list = operands.iter().map(Written::text).collect::<Vec<_>>().join(&format!("{gap},{gap}"));
        let text = format!(".func f {{{gap}{mnemonic}{gap}{list};}}");
        let module = parse(&text).unwrap();
        let [Statement::Instruction(found)] = &module.functions[0].body[..] else { panic!("one instruction") };
        prop_assert_eq!(found.mnemonic, &mnemonic);
        prop_assert_eq!(&found.operands, &operands.iter().map(Written::operand).collect::<Vec<_>>());
        prop_assert_eq!(found.line as usize, 1 + gap.matches('\n').count());
    }

    #[test]
    fn an_initializer_reaches_memory(values in prop::collection::vec(any::<i16>(), 1..20), padding in 0..4usize) {
        let list = values.iter().map(i16::to_string).collect::<Vec<_>>().join(", ");
        let mut gpu = Gpu::load(0, &[&format!(".global .s16 v[{}] = {{{list}}};", values.len() + padding)]).unwrap();
        let (address, size) = gpu.device.variable(gpu.module, "v").unwrap();
        let expected: Vec<u8> = values.iter().flat_map(|v| v.to_le_bytes()).chain(vec![0; 2 * padding]).collect();
        prop_assert_eq!(gpu.device.memory(address, size).unwrap(), expected);
    }

    #[test]
    fn damaged_text_loads_or_is_refused_by_name(edits: [(Index, Index); 2], stray in ".{0,3}", kind in 0..4) {
        let mut tokens: Vec<&str> = SAMPLE.split(' ').collect();
        for (place, other) in edits {
            let (place, other) = (place.index(tokens.len()), *other.get(&tokens));
            match kind {
                0 => tokens[place] = other,
                1 => tokens[place] = "",
                2 => tokens.insert(place, &stray),
                _ => tokens.truncate(place + 1),
            }
        }
        if let Err(error) = Gpu::load(0, &[&tokens.join(" ")]) {
            prop_assert!(format!("{error:#}").starts_with("0.ptx:"), "{error:#}");
        }
    }
}
