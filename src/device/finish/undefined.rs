//! Explains a device linker's undefined symbols in terms of the user's files, functions and kernels.
//!
//! The linker is the judge, because the optimizer removes some references and the driver answers others.

use super::advice::Adviser;
use super::references::{References, Vertex};
use crate::device::abi::is_in_math_library;
use crate::device::environment::Environment;
use crate::device::program::{ADAPTOR_PREFIX, Node, Program, Supplier};
use crate::device::target_link::TargetLink;
use crate::ffi::llvm::{Context, Location, Value};
use crate::image::{function_name, kernel_name};
use crate::report::diagnostics::{demangle, some_of};
use std::collections::{BTreeMap, BTreeSet};

/// Finding a place in the source means reading an input again.
const MOST_LOCATED: usize = 16;

/// None if `messages` name no symbol that the inputs lack.
pub fn explain(environment: &Environment, link: &TargetLink, messages: &str) -> Option<String> {
    let (program, adviser) = (&link.program, Adviser::new(environment, &link.id));
    let references = References::new(program);
    let mut by_advice = BTreeMap::<_, BTreeSet<_>>::new();
    for (index, node) in named_in(program, messages).into_iter().enumerate() {
        let name = &program.symbol(node).name;
        let users = references.nearest(Vertex::Node(node), |vertex| is_user_code(&references, vertex));
        let declarers = program.nodes().filter(|&own| program.resolved(own) == node).map(|own| program.unit_of(own));
        let mut units = BTreeSet::from_iter(users.iter().map(|user| references.unit(user.0)));
        if units.is_empty() {
            units.extend(declarers);
        }
        let files = some_of(units.iter().map(|&unit| &program.units[unit].input.origin));
        let user = user_line(&references, &users, (index < MOST_LOCATED).then_some(environment)).unwrap_or_default();
        by_advice
            .entry(adviser.advice(name))
            .or_default()
            .insert(format!("\n  {}, used in {files}{user}", demangle(name)));
    }
    let group = |(advice, symbols)| format!("undefined device symbols; {advice}:{}", String::from_iter(symbols));
    (!by_advice.is_empty()).then(|| Vec::from_iter(by_advice.into_iter().map(group)).join("\n"))
}

/// The undefined symbols that a linker's messages complain of.
fn named_in(program: &Program, messages: &str) -> BTreeSet<Node> {
    let complaints = messages.lines().filter(|line| line.contains("ndefined") || line.contains("isn't defined"));
    let last_word = |line: &str| {
        let mut words = line.rsplit([':', ' ']).filter(|word| !word.is_empty());
        let quoted = line.split(['\'', '`']).nth(1);
        quoted.or_else(|| words.next()).and_then(|name| program.named(name.as_bytes()))
    };
    complaints.filter_map(last_word).filter(|&node| !program.symbol(node).is_global_definition()).collect()
}

fn is_user_code(references: &References, vertex: Vertex) -> bool {
    let (name, unit) = (references.name(vertex), &references.program.units[references.unit(vertex)]);
    !(unit.supplier == Supplier::Offlink || name.starts_with(ADAPTOR_PREFIX.as_bytes()) || is_in_math_library(name))
}

/// The line that names one user of a symbol, if possible one that a kernel reaches. Without an environment it gives no
/// place in the source.
fn user_line(references: &References, users: &[(Vertex, Vertex)], environment: Option<&Environment>) -> Option<String> {
    let with_kernels = |&(user, used): &(Vertex, Vertex)| (user, used, references.kernels_reaching(user));
    let mut users = users.iter().map(with_kernels);
    let (user, used, kernels) = users.clone().find(|user| !user.2.is_empty()).or_else(|| users.next())?;
    let location = environment.and_then(|environment| locate(environment, references, user, used));
    let location = location.map(|Location { file, line, .. }| format!(" at {file}:{line}")).unwrap_or_default();
    let (function, kernels) =
        (function_name(references.name(user)), kernels.iter().map(|&own| kernel_name(references.name(own))));
    Some(match Vec::from_iter(kernels).as_slice() {
        [] => format!("\n    by {function}{location}"),
        [kernel] if *kernel == function || references.is_kernel(user) => {
            format!("\n    by the kernel {kernel}{location}")
        }
        [kernel] => format!("\n    by {function}{location}, for the kernel {kernel}"),
        kernels => format!("\n    by {function}{location}, for the kernels {}", some_of(kernels)),
    })
}

fn locate(environment: &Environment, references: &References, user: Vertex, used: Vertex) -> Option<Location> {
    let unit = &references.program.units[references.unit(user)];
    let context = Context::new(environment.toolchain.llvm);
    let module = (!unit.summary.is_ready_made).then(|| context.parse_bitcode(unit.input.code).ok())??;
    let function = module.defined_functions().find(|function| *function.name() == *references.name(user))?;
    let is_used = |operand: Value| operand.base_global().is_some_and(|global| *global.name() == *references.name(used));
    function.instructions().filter(|instruction| instruction.operands().any(is_used)).find_map(Value::location)
}
