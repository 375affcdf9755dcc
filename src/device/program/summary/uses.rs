//! Finds what each global of a module refers to, and how.

use super::symbols::{Pin, Symbol, SymbolId, SymbolUse, UseKind};
use super::{assembly, known};
use crate::device::abi::{RUNTIME_PREFIX, SHARED_MEMORY};
use crate::ffi::llvm::{Call, ConstantKind, Global, GlobalKind, Value, ValueKind};
use crate::select::Vendor;
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

/// The type of the source locations that runtime calls carry. Nothing depends on their addresses.
const LOCATION_TYPE: &str = "struct.ident_t";

pub struct UseFinder<'a, 'm> {
    indices: &'a FxHashMap<Global<'m>, SymbolId>,
    symbols: &'a mut IndexVec<SymbolId, Symbol>,
    vendor: Option<Vendor>,
    current: SymbolId,
    /// The constants that the current symbol has led to, each with the pin that it gave its globals.
    seen: FxHashSet<(Value<'m>, Option<Pin>)>,
    first_calls: FxHashMap<SymbolId, Call<'m>>,
    /// A function whose inline assembly may define something for other code.
    pub defining_assembly: Option<SymbolId>,
}

impl<'a, 'm> UseFinder<'a, 'm> {
    pub fn new(
        indices: &'a FxHashMap<Global<'m>, SymbolId>,
        symbols: &'a mut IndexVec<SymbolId, Symbol>,
        vendor: Option<Vendor>,
    ) -> Self {
        UseFinder {
            indices,
            symbols,
            vendor,
            current: SymbolId::new(0),
            seen: FxHashSet::default(),
            first_calls: FxHashMap::default(),
            defining_assembly: None,
        }
    }

    pub fn global(&mut self, global: Global<'m>) {
        (self.current, self.seen) = (self.indices[&global], FxHashSet::default());
        self.symbol().escapes = !global.is_code() && escapes(global);
        for operand in global.value().operands() {
            match operand.base_global() {
                // Whoever takes an alias's address takes its target's.
                Some(target) if global.kind() == GlobalKind::Alias => self.refer(target, UseKind::Body),
                _ => self.operand(operand),
            }
        }
        for instruction in global.instructions() {
            self.symbol().weight += 1;
            let kind = instruction.kind();
            self.symbol().as_callee.may_return |= matches!(kind, ValueKind::Return);
            match kind {
                ValueKind::Call(call) => self.call(call),
                _ => instruction.operands().for_each(|operand| self.operand(operand)),
            }
        }
        let symbol = self.symbol();
        let named = known::SYMBOL_ATTRIBUTES.iter().filter_map(|key| global.text_attribute(key));
        symbol.assembly.extend(named.flat_map(assembly::words));
        symbol.references.sort_unstable();
        symbol.references.dedup();
    }

    fn symbol(&mut self) -> &mut Symbol {
        &mut self.symbols[self.current]
    }

    fn symbol_of(&mut self, global: Global<'m>) -> Option<&mut Symbol> {
        Some(&mut self.symbols[*self.indices.get(&global)?])
    }

    fn call(&mut self, call: Call<'m>) {
        let callee = call.callee();
        let mut trusted_arguments = 0;
        if let Some(function) = callee.as_global() {
            self.refer(function, UseKind::Call);
            self.count(call, function);
            if function.name_starts_with(RUNTIME_PREFIX) {
                // What follows `...` is the program's own data on its way to an outlined function.
                trusted_arguments = call.fixed_argument_count();
            } else if function.name_starts_with("llvm.") || function.name_starts_with("__nvvm_") {
                call.arguments().filter_map(Value::base_global).for_each(|global| self.pass_to_llvm(function, global));
            }
        } else if let Some(text) = callee.as_inline_assembly() {
            self.symbol().assembly.extend(assembly::words(text));
            if !assembly::is_self_contained(text, self.vendor) {
                self.defining_assembly.get_or_insert(self.current);
            }
        } else {
            self.symbol().calls_indirectly = true;
            self.operand(callee);
        }
        for (position, argument) in call.arguments().enumerate() {
            match argument.as_global() {
                Some(global) if position < trusted_arguments => self.refer(global, UseKind::Region),
                _ => self.operand(argument),
            }
        }
        call.other_operands().for_each(|operand| self.operand(operand));
    }

    fn count(&mut self, call: Call<'m>, function: Global<'m>) {
        let Some(&callee) = self.indices.get(&function) else { return };
        let (first, known) = (*self.first_calls.entry(callee).or_insert(call), &mut self.symbols[callee].as_callee);
        if known.calls == 0 || known.constant_arguments != 0 {
            let same = call.arguments().zip(first.arguments()).map(|(own, first)| own == first && own.is_constant());
            let same =
                (0..u64::BITS).zip(same).fold(0, |mask, (position, is_same)| mask | u64::from(is_same) << position);
            known.constant_arguments = if known.calls == 0 { same } else { same & known.constant_arguments };
        }
        known.calls += 1;
    }

    fn pass_to_llvm(&mut self, intrinsic: Global, argument: Global<'m>) {
        let (name, Some(symbol)) = (intrinsic.name(), self.symbol_of(argument)) else { return };
        if known::is_reflection(&name) {
            symbol.is_read_by_compiler = true;
        // Each part has its own definition of shared memory, as a whole module has.
        } else if !known::is_plain_intrinsic(&name) && symbol.address_space != SHARED_MEMORY {
            symbol.pin.get_or_insert(Pin::UnknownIntrinsic);
        }
    }

    fn operand(&mut self, value: Value<'m>) {
        let (mut next, mut pending) = (Some((value, None)), Vec::new());
        while let Some((constant, pin)) = next {
            let mut descend = |pin: Option<Pin>| {
                let inner = constant.operands().filter(|inner| inner.is_constant()).map(|inner| (inner, pin));
                pending.extend(inner.filter(|&inner| self.seen.insert(inner)));
            };
            match constant.constant_kind() {
                None => {}
                Some(ConstantKind::Global(global)) => self.refer_and_pin(global, UseKind::Address, pin),
                Some(ConstantKind::Label(function)) => self.refer_and_pin(function, UseKind::Body, Some(Pin::Labels)),
                Some(ConstantKind::Plain) => descend(pin),
                // A function can do the arithmetic at run time. For an initializer, the assembler must see all the
                // definitions.
                Some(ConstantKind::Arithmetic) if self.symbols[self.current].kind == GlobalKind::Function => {
                    descend(pin)
                }
                Some(ConstantKind::Arithmetic) => descend(Some(Pin::Arithmetic)),
                Some(ConstantKind::Other) => descend(Some(Pin::UnknownConstant)),
            }
            next = pending.pop();
        }
    }

    fn refer_and_pin(&mut self, global: Global<'m>, kind: UseKind, pin: Option<Pin>) {
        self.refer(global, kind);
        if let Some((pin, symbol)) = pin.and_then(|pin| Some((pin, self.symbol_of(global)?))) {
            symbol.pin.get_or_insert(pin);
        }
    }

    fn refer(&mut self, global: Global<'m>, kind: UseKind) {
        let reference = self.indices.get(&global).map(|&symbol| SymbolUse { symbol, kind });
        self.symbol().references.extend(reference);
    }
}

fn escapes(variable: Global) -> bool {
    if !variable.section().is_empty() {
        return true;
    }
    if variable.is_constant_variable() && variable.value().operands().any(|value| value.is_struct_named(LOCATION_TYPE))
    {
        return false;
    }
    let mut seen = FxHashSet::default();
    let mut addresses = vec![variable.value()];
    while let Some(address) = addresses.pop() {
        for user in address.users() {
            match user.kind() {
                ValueKind::Load => {}
                ValueKind::DerivedAddress => addresses.extend(seen.insert(user).then_some(user)),
                ValueKind::Call(call) if only_reads(call, address) => {}
                ValueKind::Constant if variable.is_constant_variable() && user.is_struct_named(LOCATION_TYPE) => {}
                _ => return true,
            }
        }
    }
    false
}

fn only_reads(call: Call, address: Value) -> bool {
    let Some(callee) = call.callee().as_global() else { return false };
    let is_plain_copy =
        callee.name_starts_with("llvm.memcpy.") && call.arguments().nth(3).and_then(Value::as_integer) == Some(0);
    is_plain_copy && call.arguments().next() != Some(address) || known::is_reflection(&callee.name())
}
