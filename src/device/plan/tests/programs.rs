//! Random programs for the planner: names, their definitions in several inputs, and the references between them.

use crate::device::abi::SHARED_MEMORY;
use crate::device::program::{
    AsCallee, Node, Pin, Program, StructorEntry, Summary, Supplier, Symbol, SymbolId, SymbolUse, Unit, UseKind,
};
use crate::ffi::llvm::{GlobalKind, Linkage};
use crate::select::DeviceInput;
use proptest::prelude::*;

pub const UNITS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Kernel,
    Function,
    /// A function that is never inlined.
    OutOfLine,
    IndirectCaller,
    /// It takes the addresses of its own labels.
    Interpreter,
    Constructor,
    Variable,
    Constant,
    /// A variable in a named section.
    TableEntry,
    SharedMemory,
    /// Of the first variable that its input defines, or else a variable itself.
    Alias,
    /// Of the first function that is never inlined and that its input defines, or else a function itself.
    FunctionAlias,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub linkage: Linkage,
    pub size: u64,
    pub alignment: u32,
    pub weight: u64,
    /// Each gives a name, modulo their number, and says whether its address is taken.
    pub references: Vec<(usize, bool)>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub kind: Kind,
    pub is_public: bool,
    /// An input without one declares the name.
    pub definitions: [Option<Definition>; UNITS],
}

impl Kind {
    pub fn is_code(self) -> bool {
        use Kind::*;
        matches!(self, Kernel | Function | OutOfLine | IndirectCaller | Interpreter | Constructor | FunctionAlias)
    }
}

impl Named {
    /// The input whose definition an ELF linker takes: the strong one, the first largest common one, or the first.
    pub fn winner(&self) -> usize {
        let rank = |unit: &usize| {
            self.definitions[*unit].as_ref().map(|definition| match definition.linkage {
                Linkage::External => (2, 0),
                Linkage::Common => (1, definition.size),
                _ => (0, 0),
            })
        };
        (0..UNITS).rev().max_by_key(rank).unwrap()
    }
}

/// Every input has every name, in a row.
pub fn node(names: &[Named], unit: usize, index: usize) -> Node {
    Node::new(unit * names.len() + index)
}

pub fn programs() -> impl Strategy<Value = Vec<Named>> {
    use Kind::*;
    let rare = [IndirectCaller, Interpreter, Constructor, TableEntry, TableEntry, Alias, FunctionAlias, FunctionAlias];
    let kinds = [
        &[Kernel, Kernel, Kernel, Function, OutOfLine, OutOfLine, Variable, Constant, SharedMemory].repeat(3),
        &rare[..],
    ];
    let linkages = vec![Linkage::External, Linkage::External, Linkage::Weak, Linkage::LinkOnceOdr, Linkage::Common];
    let references = prop::collection::vec((0..1000usize, prop::bool::weighted(0.1)), 0..3);
    let definition = (prop::sample::select(linkages), 1..4u64, 0..4u32, 0..3000u64, references).prop_map(
        |(linkage, size, shift, weight, references)| Definition {
            linkage,
            size,
            alignment: 1 << shift,
            weight,
            references,
        },
    );
    let rivals = prop::array::uniform3(prop::option::weighted(0.15, definition.clone()));
    let named = (prop::sample::select(kinds.concat()), prop::bool::weighted(0.2), 0..UNITS, definition, rivals);
    let named = named.prop_map(|(kind, is_public, unit, own, mut definitions)| {
        definitions[unit] = Some(own);
        let mut has_strong = false;
        for Definition { linkage, .. } in definitions.iter_mut().flatten() {
            let is_second_strong = *linkage == Linkage::External && std::mem::replace(&mut has_strong, true);
            if is_second_strong || *linkage == Linkage::Common && kind != Variable {
                *linkage = Linkage::Weak;
            }
        }
        Named { kind, is_public: is_public || kind == Kernel, definitions }
    });
    prop::collection::vec(named, 1..60)
}

fn symbol(names: &[Named], unit: usize, index: usize) -> Symbol {
    let Named { kind, is_public, definitions } = &names[index];
    let (name, is_code) = (format!("symbol{index}"), kind.is_code());
    let declaration = Symbol {
        kind: if is_code { GlobalKind::Function } else { GlobalKind::Variable },
        is_code,
        is_defined: false,
        is_kernel: *kind == Kind::Kernel,
        is_public: *is_public,
        is_constant: *kind == Kind::Constant,
        escapes: !is_code,
        address_space: if *kind == Kind::SharedMemory { SHARED_MEMORY } else { 0 },
        ..Symbol::function(name.as_bytes(), Linkage::External)
    };
    let Some(definition) = &definitions[unit] else { return declaration };
    let to_body = |index| SymbolUse { symbol: SymbolId::new(index), kind: UseKind::Body };
    let reference = |&(to, takes_address): &(usize, bool)| SymbolUse {
        symbol: SymbolId::new(to % names.len()),
        kind: if takes_address || !is_code { UseKind::Address } else { UseKind::Call },
    };
    let references = definition.references.iter().map(reference);
    let references = references.filter(|reference| names[reference.symbol.index()].kind != Kind::Kernel);
    let symbol = Symbol {
        is_defined: true,
        linkage: definition.linkage,
        calls_indirectly: *kind == Kind::IndirectCaller,
        as_callee: AsCallee {
            is_never_inlined: *kind == Kind::OutOfLine,
            calls: 1,
            may_return: true,
            ..AsCallee::default()
        },
        pin: (*kind == Kind::Interpreter).then_some(Pin::Labels),
        section: if *kind == Kind::TableEntry { b"table"[..].into() } else { Box::default() },
        size: definition.size,
        alignment: if is_code { 0 } else { definition.alignment },
        weight: if is_code { definition.weight } else { 0 },
        references: references.chain((*kind == Kind::Interpreter).then(|| to_body(index))).collect(),
        ..declaration
    };
    let aliased = if is_code { Kind::OutOfLine } else { Kind::Variable };
    match names.iter().position(|each| each.kind == aliased && each.definitions[unit].is_some()) {
        Some(target) if matches!(kind, Kind::Alias | Kind::FunctionAlias) => {
            Symbol { kind: GlobalKind::Alias, alignment: 0, references: vec![to_body(target)], ..symbol }
        }
        _ => symbol,
    }
}

pub fn program_of(names: &[Named]) -> Program {
    let unit = |unit: usize| {
        let is_constructor = |&index: &usize| names[index].kind == Kind::Constructor && names[index].winner() == unit;
        let entry = |index| StructorEntry { function: Some(SymbolId::new(index)), key: None };
        Unit {
            input: DeviceInput { origin: format!("unit{unit}"), code: &[], features: Vec::new(), is_lazy: false },
            summary: Summary {
                symbols: (0..names.len()).map(|index| symbol(names, unit, index)).collect(),
                structors: [(0..names.len()).filter(is_constructor).map(entry).collect(), Vec::new()],
                ..Summary::default()
            },
            supplier: Supplier::Build,
        }
    };
    Program::new((0..UNITS).map(unit).collect()).unwrap()
}
