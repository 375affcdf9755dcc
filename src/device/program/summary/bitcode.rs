//! Summarizes a bitcode module.

use super::symbols::{AsCallee, Depth, Pin, StructorEntry, Summary, Symbol, SymbolId};
use super::uses::UseFinder;
use super::{assembly, bounds, faulty_scans, known, large, library_calls, lowering};
use crate::device::abi::{FEATURES_ATTRIBUTE, starts_with_any, wave_sizes};
use crate::ffi::llvm::{
    Attribute, Context, Global, GlobalKind, Linkage, Llvm, Module, StructorList, Value, Visibility,
};
use crate::format::bitcode::{has_section_attributes, why_unreadable};
use crate::image::KERNEL_PREFIX;
use crate::report::diagnostics::demangle;
use crate::select::Vendor;
use anyhow::{Context as _, Result, bail};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

pub fn summarize(llvm: &Llvm, code: &[u8], depth: Depth) -> Result<Summary> {
    let context = Context::new(llvm);
    context.discard_value_names();
    let module = if depth == Depth::Full { context.parse_bitcode(code) } else { context.open_bitcode(code) };
    let mut module =
        module.with_context(|| coverage_fault(code).unwrap_or_else(|| why_unreadable(code, llvm.version)))?;
    let vendor = Vendor::of_triple(&module.triple());
    if let Some(gpu) = vendor.filter(|&vendor| vendor != Vendor::Cpu && depth == Depth::Full)
        && lowering::lower(llvm, &context, &mut module, gpu)?
    {
        // Recipes name symbols by position, so the summary must be of the very bytes that parts will read.
        let lowered = module.to_bitcode();
        let summary = summarize(llvm, &lowered, depth)?;
        // An adaptor may itself hold an operation that is lowered, such as a conversion to a 128-bit integer.
        return Ok(Summary { lowered: summary.lowered.or(Some(lowered)), ..summary });
    }
    let globals = module.globals();
    let mut symbols: IndexVec<SymbolId, _> = globals.iter().map(|&global| describe(global, vendor)).collect();
    if depth == Depth::Names {
        return Ok(Summary { symbols, ..Summary::default() });
    }
    if let Some(array) = symbols.iter().find(|symbol| symbol.linkage == Linkage::Appending) {
        bail!("{} has appending linkage, which only LLVM's own lists may have: use a section", demangle(&array.name));
    }

    let indices: FxHashMap<_, _> = globals.iter().copied().zip(symbols.indices()).collect();
    let index = |global: Option<Global>| indices.get(&global?).copied();
    let mut finder = UseFinder::new(&indices, &mut symbols, vendor);
    globals.iter().for_each(|&global| finder.global(global));
    let defining_assembly = finder.defining_assembly;
    for (symbol, global) in symbols.iter_mut().zip(&globals) {
        symbol.text = is_in_many_files(symbol).then(|| global.value().to_text());
    }
    find_comdat_leaders(&globals, &mut symbols);
    for mark in module.named_metadata(c"nvvm.annotations") {
        let Some(symbol) = index(mark.operand(0).and_then(Value::as_global)).map(|id| &mut symbols[id]) else {
            continue;
        };
        // In CUDA code from LLVM 19, nothing else marks a kernel.
        for (at, key) in (1..).step_by(2).map_while(|at| Some((at, mark.text(at)?))) {
            symbol.is_kernel |= key == b"kernel";
            let number = mark.operand(at + 1).and_then(Value::as_integer);
            number.into_iter().for_each(|number| bounds::add(&mut symbol.bounds, key, number as u32));
        }
        symbol.pin = symbol.pin.or((!symbol.is_code).then_some(Pin::Annotation));
    }
    let structors = StructorList::BOTH.map(|list| {
        module
            .structors(list)
            .iter()
            .map(|entry| StructorEntry { function: index(entry.function), key: index(entry.key) })
            .collect()
    });
    let assembly = module.assembly();
    let assembly = (!assembly.trim_ascii().is_empty()).then(|| assembly::words(&assembly).collect());
    let obstacles = [
        assembly.as_ref().map(|_| "assembly outside functions".into()),
        defining_assembly
            .map(|id| format!("inline assembly with labels or directives in {}", demangle(&symbols[id].name))),
        has_section_attributes(code).then(|| "#pragma clang section".into()),
        (vendor == Some(Vendor::Amd) && has_opencl_printf(&module, &symbols)).then(|| "OpenCL's printf".into()),
    ];
    Ok(Summary {
        obstacle: obstacles.into_iter().flatten().next().or_else(|| known::obstacle(&module, &globals)),
        image_flags: known::image_flags(&module),
        symbols,
        used: module.used().into_iter().filter_map(|global| index(Some(global))).collect(),
        structors,
        assembly,
        faulty_scans: faulty_scans::find(&module).into_iter().filter_map(|function| index(Some(function))).collect(),
        source: module.source_name(),
        slim: large::take_out(&module, &globals),
        ..Summary::default()
    })
}

fn coverage_fault(code: &[u8]) -> Option<String> {
    let fault = "with --coverage, clang writes bitcode for this device that LLVM cannot read: compile with -Xarch_host --coverage";
    memchr::memmem::find(code, b"__llvm_gcov_").map(|_| fault.into())
}

fn describe(global: Global, vendor: Option<Vendor>) -> Symbol {
    let (name, visibility, kind) = (global.name(), global.visibility(), global.kind());
    // Any number of inputs may hold a comdat, even one of strong definitions.
    let linkage = match global.linkage() {
        Linkage::External if global.comdat().is_some() => Linkage::WeakOdr,
        linkage => linkage,
    };
    let is_visible = visibility != Visibility::Hidden && !global.is_omittable();
    // `__start_<section>` finds what lies in a section whose name is an identifier.
    let section = global.section();
    let is_in_table = !section.is_empty() && section.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // A CPU's kernels are ordinary functions, known by their name.
    let is_cpu_kernel = kind == GlobalKind::Function && is_visible && global.name_starts_with(KERNEL_PREFIX);
    let is_for_back_end = vendor == Some(Vendor::Cpu) && library_calls::may_be_added(&name);
    let address_space = global.address_space();
    let pins = [
        (global.is_indirect_function(), Pin::IndirectFunction),
        (!known::ADDRESS_SPACES.contains(&address_space), Pin::UnknownAddressSpace),
    ];
    Symbol {
        kind,
        visibility,
        is_defined: !global.is_declaration(),
        is_code: global.is_code(),
        is_kernel: global.is_gpu_kernel() || is_cpu_kernel && !linkage.is_local(),
        is_public: !linkage.is_local() && (is_visible || is_in_table || is_for_back_end),
        is_constant: global.is_constant_variable(),
        is_externally_initialized: global.is_externally_initialized(),
        as_callee: AsCallee {
            is_never_inlined: global.has(Attribute::NoInline),
            is_always_inlined: global.has(Attribute::AlwaysInline),
            is_variadic: global.is_variadic(),
            only_reads: !global.may_write(),
            ..AsCallee::default()
        },
        bounds: if kind == GlobalKind::Function { bounds::from_attributes(global) } else { Default::default() },
        pin: pins.into_iter().find_map(|(applies, pin)| applies.then_some(pin)),
        section,
        wave_size: (vendor == Some(Vendor::Amd)).then(|| wave_size(global)).flatten(),
        address_space,
        size: global.size(),
        alignment: global.alignment(),
        ..Symbol::function(&name, linkage)
    }
}

fn wave_size(function: Global) -> Option<u32> {
    wave_sizes(function.text_attribute(FEATURES_ATTRIBUTE)?).last()
}

fn find_comdat_leaders(globals: &[Global], symbols: &mut IndexVec<SymbolId, Symbol>) {
    let members: Vec<_> =
        symbols.indices().zip(globals).filter_map(|(id, global)| Some((id, global.comdat()?))).collect();
    let named = members.iter().rev().filter(|(id, _)| symbols[*id].is_global_definition());
    let leaders: FxHashMap<_, _> = named.map(|&(id, comdat)| (comdat, id)).collect();
    members.iter().for_each(|(id, comdat)| symbols[*id].comdat_leader = leaders.get(comdat).copied());
}

/// Outside OpenMP, the AMD back end numbers `printf` formats per module, so the numbers of two parts would clash.
fn has_opencl_printf(module: &Module, symbols: &IndexVec<SymbolId, Symbol>) -> bool {
    symbols.iter().any(|symbol| *symbol.name == *b"printf" && !symbol.is_defined)
        && module.flags().iter().all(|flag| flag.0 != b"openmp")
}

fn is_in_many_files(symbol: &Symbol) -> bool {
    let is_generated = starts_with_any(&symbol.name, &["__omp_rtl_", "__openmp_", "__oclc_"]);
    let is_weak = matches!(symbol.linkage, Linkage::Weak | Linkage::WeakOdr | Linkage::LinkOnceOdr);
    is_generated && is_weak && symbol.kind == GlobalKind::Variable && symbol.references.is_empty()
}
