//! Resolves symbols between PTX files as nvlink does, and gives variables their memory.

use std::collections::hash_map::Entry;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use crate::code::{Callee, Function};
use crate::decode::decode;
use crate::load::ParsedFile;
use crate::memory::{GlobalMemory, Owner, SharedVariable, address, write_value};
use crate::ptx::{Datum, Linkage, Space, Statement, Variable};
use crate::symbols::{FileScope, Symbol, Symbols};

/// A linked and decoded image.
pub struct Program {
    pub functions: Vec<Function>,
    pub shared_variables: Vec<SharedVariable>,
    /// Indices into `functions`.
    pub kernels: FxHashMap<String, usize>,
    /// The variables that the host can look up.
    pub variables: FxHashMap<String, Symbol>,
}

pub fn link(files: &[ParsedFile], memory: &mut GlobalMemory) -> Result<Program> {
    let winners = choose_definitions(files)?;
    let is_kept = |file, name, linkage| match linkage {
        Linkage::Private => true,
        Linkage::Extern => false,
        _ => winners.get(name) == Some(&file),
    };

    let mut symbols = Symbols::new(files.len());
    let mut shared_variables = Vec::new();
    let dynamic_shared = SharedVariable { name: "(dynamic)".into(), size: None }.place(&mut shared_variables)?;
    let (mut variables, mut functions) = (Vec::new(), Vec::new());

    for (file, ParsedFile { name, module }) in files.iter().enumerate() {
        let in_this_file = || name.to_string();
        for variable in &module.variables {
            if is_kept(file, variable.name, variable.linkage) {
                let symbol = place(variable, memory, &mut shared_variables).with_context(in_this_file)?;
                symbols.define(file, variable.name, variable.linkage, symbol);
                variables.push((file, variable, symbol));
            } else if variable.space == Space::Shared && !winners.contains_key(variable.name) {
                // A shared variable that no file defines is the memory that the launch adds.
                let symbol = Symbol { space: Space::Shared, address: dynamic_shared, size: 0 };
                symbols.define(file, variable.name, Linkage::Private, symbol);
            }
        }
        for function in module.functions.iter().filter(|function| is_kept(file, function.name, function.linkage)) {
            symbols.define(file, function.name, function.linkage, Symbol::function(Callee::Defined(functions.len())));
            functions.push((file, function));
            for statement in &function.body {
                if let Statement::Variable(variable @ Variable { space: Space::Shared, .. }) = statement {
                    let symbol = place(variable, memory, &mut shared_variables).with_context(in_this_file)?;
                    symbols.define_in_function(file, function.name, variable.name, symbol);
                }
            }
        }
    }
    for (file, ParsedFile { name, module }) in files.iter().enumerate() {
        for alias in module.aliases.iter().filter(|alias| is_kept(file, alias.name, alias.linkage)) {
            let target = symbols.seen_from(file).find(alias.target).with_context(|| name.to_string())?;
            symbols.define(file, alias.name, alias.linkage, target);
        }
    }

    variables.retain(|(_, variable, _)| variable.space != Space::Shared);
    for &(file, variable, symbol) in &variables {
        initialize(variable, memory.bytes(symbol.address, symbol.size)?, symbols.seen_from(file))
            .with_context(|| format!("{}: in the initializer of {}", files[file].name, variable.name))?;
    }
    // Of two variables with one name, the host finds the exported one, which this order inserts last.
    variables.sort_by_key(|(_, variable, _)| variable.linkage != Linkage::Private);

    let kernels = functions.iter().enumerate().filter(|(_, (_, function))| function.is_kernel);
    Ok(Program {
        kernels: kernels.map(|(index, (_, kernel))| (kernel.name.into(), index)).collect(),
        variables: variables.iter().map(|&(_, variable, symbol)| (variable.name.into(), symbol)).collect(),
        functions: functions
            .iter()
            .map(|&(file, function)| decode(function, files[file].name, symbols.seen_from(file)))
            .collect::<Result<_>>()?,
        shared_variables,
    })
}

/// For each exported name, the file whose definition counts: the visible one, else the largest common one, else the
/// first weak one.
fn choose_definitions<'a>(files: &[ParsedFile<'a>]) -> Result<FxHashMap<&'a str, usize>> {
    const VISIBLE: (u8, usize) = (2, 0);
    let mut best = FxHashMap::default();
    for (file, ParsedFile { module, .. }) in files.iter().enumerate() {
        let variables = module.variables.iter().map(|variable| (variable.name, variable.linkage, variable.size));
        let functions = module.functions.iter().map(|function| (function.name, function.linkage, 0));
        let aliases = module.aliases.iter().map(|alias| (alias.name, alias.linkage, 0));
        for (name, linkage, size) in variables.chain(functions).chain(aliases) {
            let strength = match linkage {
                Linkage::Private | Linkage::Extern => continue,
                Linkage::Weak => (0, 0),
                Linkage::Common => (1, size),
                Linkage::Visible => VISIBLE,
            };
            match best.entry(name) {
                Entry::Vacant(entry) => _ = entry.insert((strength, file)),
                Entry::Occupied(mut entry) if strength > entry.get().0 => _ = entry.insert((strength, file)),
                Entry::Occupied(entry) if strength == VISIBLE => {
                    bail!("{name} is defined in both {} and {}", files[entry.get().1].name, files[file].name)
                }
                Entry::Occupied(_) => {}
            }
        }
    }
    Ok(best.into_iter().map(|(name, (_, file))| (name, file)).collect())
}

fn place(variable: &Variable, memory: &mut GlobalMemory, shared: &mut Vec<SharedVariable>) -> Result<Symbol> {
    let &Variable { name, space, size, .. } = variable;
    let mut allocate = |owner| memory.allocate(size, owner).with_context(|| format!("no device memory for {name}"));
    let address = match space {
        Space::Global => allocate(Owner::Variable(name.into()))?,
        Space::Const => allocate(Owner::Constant(name.into()))?,
        Space::Shared => SharedVariable { name: name.into(), size: Some(size) }.place(shared)?,
        _ => bail!("{name} is a local variable outside any function"),
    };
    Ok(Symbol { space, address, size })
}

fn initialize(variable: &Variable, bytes: &mut [u8], scope: FileScope) -> Result<()> {
    for (datum, element) in variable.initializer.iter().zip(bytes.chunks_exact_mut(variable.element.bytes())) {
        let value = match *datum {
            Datum::Literal(literal) => literal.bits(variable.element),
            Datum::Address { symbol, offset, generic, mask } => {
                let symbol = scope.find(symbol)?;
                let window = if generic { address::window_start(symbol.space) } else { 0 };
                ((window + symbol.address).wrapping_add(offset) & mask) >> mask.trailing_zeros()
            }
        };
        write_value(element, value);
    }
    Ok(())
}
