//! Lets variables on NVIDIA hold each other's addresses, or their own. PTX needs a name declared before it is used, and
//! the back end, which only orders the definitions, gives up on a cycle.
//!
//! So `open` points the uses of such a variable at a declaration, and renames its definition. `close` gives the
//! definition its name back in the PTX.

use crate::ffi::llvm::{ConstantKind, Global, GlobalKind, Linkage, Module, Value};
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

const MARK: &str = "__offlink_defined";

/// Breaks the cycles. `bitcode` is the part's, and its hash makes new names unique in the image.
pub fn open(module: &mut Module, bitcode: &[u8]) {
    let chosen = in_cycles(&module.globals());
    if chosen.is_empty() {
        return;
    }
    let unique = &blake3::hash(bitcode).to_hex()[..16];
    for &position in &chosen {
        let variable = module.globals()[position];
        // ptxas lets only a visible variable be declared ahead.
        if variable.linkage().is_local() {
            variable.set_linkage(Linkage::External);
            variable.set_name(format!("__offlink_cycle_{unique}_{position}").as_bytes());
        }
    }
    module.declare_ahead(&chosen, MARK);
}

/// The positions in `globals` of the variables whose initializers refer to each other in a cycle.
fn in_cycles(globals: &[Global]) -> Vec<usize> {
    let variables = globals.iter().enumerate().filter(|(_, global)| global.kind() == GlobalKind::Variable);
    let positions: FxHashMap<_, _> =
        variables.clone().map(|(position, &variable)| (variable, position as u32)).collect();
    let mut edges = Vec::new();
    for (from, variable) in variables {
        let (mut pending, mut seen) = (Vec::from_iter(variable.value().operands()), FxHashSet::<Value>::default());
        while let Some(constant) = pending.pop() {
            match constant.constant_kind() {
                Some(ConstantKind::Global(to)) => edges.extend(positions.get(&to).map(|&to| (from as u32, to))),
                _ => pending.extend(constant.operands().filter(|&inner| seen.insert(inner))),
            }
        }
    }
    let graph = DiGraph::<(), ()>::from_edges(edges);
    let is_cycle = |group: &Vec<NodeIndex>| group.len() > 1 || graph.contains_edge(group[0], group[0]);
    tarjan_scc(&graph).into_iter().filter(is_cycle).flatten().map(NodeIndex::index).collect()
}

/// Undoes the renaming of `open`. ptxas wants a declaration with exactly the type of the definition, so each
/// declaration is rewritten from its definition.
pub fn close(ptx: Vec<u8>) -> Vec<u8> {
    if memchr::memmem::find(&ptx, MARK.as_bytes()).is_none() {
        return ptx;
    }
    let text = String::from_utf8_lossy(&ptx);
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    for definition in text.lines().filter(|line| line.contains(MARK) && line.contains(" = ")) {
        let head =
            definition.split(" = ").next().and_then(|head| head.trim_start().split_once(' ')).unwrap_or_default().1;
        let name = head.split(MARK).next().and_then(|start| start.rsplit(' ').next()).unwrap_or_default();
        let declares =
            |line: &String| line.starts_with(".extern ") && line.split([' ', '[', ';']).any(|word| word == name);
        let first = lines.iter().position(|line| declares(line) || line == definition).unwrap_or_default();
        lines.retain(|line| !declares(line));
        lines.insert(first, format!(".extern {head};").replace(MARK, ""));
    }
    (lines.join("\n").replace(MARK, "") + "\n").into()
}
