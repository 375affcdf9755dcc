//! Chooses the functions that are compiled apart, and groups them into parts.

use super::hindrances::{Hindered, Hindrance, Hindrances};
use super::pointers::{self, PointerChoice, WORTHWHILE};
use super::variables;
use crate::device::abi::name_fields;
use crate::device::plan::facts::{Facts, Separation};
use crate::device::plan::pins::Pins;
use crate::device::plan::rules::Rules;
use crate::device::program::{Node, Program, UnitId};
use index_vec::IndexVec;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

// Weights count instructions.

/// The inliner takes a function of this weight only if it has one call. On GPUs it gives up at about 600.
const TOO_HEAVY_TO_INLINE: u64 = 3000;
/// A lighter function costs less to copy than to call by the full convention.
const LIGHTEST: u64 = 200;
/// A part of this weight compiles in about a tenth of a second, and starting it takes a tenth of that.
const PART_WEIGHT: u64 = 2000;
/// Up to this weight a function keeps the callees that nothing else calls, since a call within a part costs less.
const HEAVIEST_FAMILY: u64 = 2500;

/// The choice. `Apart` and `Facts` describe its fields.
#[derive(Default)]
pub struct Functions {
    pub separations: Vec<(Node, Separation)>,
    pub groups: Vec<Vec<Node>>,
    /// The functions whose addresses are taken and that are compiled apart, in ascending order.
    pub pointer_targets: Vec<Node>,
    pub are_pointers_free: bool,
    pub nonrecursive: FxHashSet<Node>,
    pub hindered: Vec<Hindered>,
}

/// A strongly connected component of the graph of references. Most have just one symbol.
#[derive(Default)]
struct Cycle {
    /// The members that are compiled apart.
    chosen: Vec<Node>,
    /// The weight of the members and of the callees that are copied with them.
    weight: u64,
    /// The most other parts that a chain of calls from here passes through.
    depth: usize,
    calls_indirectly: bool,
}

pub fn choose(program: &Program, facts: &Facts, pins: &Pins, rules: &Rules, mut hindrances: Hindrances) -> Functions {
    let PointerChoice { apart, is_all, hindered } = pointers::choose(program, facts, pins, rules, &mut hindrances);
    let mut functions =
        Functions { pointer_targets: apart, are_pointers_free: is_all, hindered, ..Functions::default() };
    let is_heavy = |node: &Node| program.is_bitcode(*node) && stays_out_of_line(program, *node);
    if functions.pointer_targets.is_empty() && !pins.live.iter().any(is_heavy) {
        return functions;
    }

    let chooser = Chooser {
        program,
        facts,
        pins,
        rules,
        hindrances,
        calls: count_calls(program, facts),
        order: callees_first(program, facts, pins, functions.are_pointers_free),
    };
    let (mut cycles, hindered) = chooser.choose(&mut functions, true);
    let total: u64 = cycles.iter().filter(|cycle| !cycle.chosen.is_empty()).map(|cycle| cycle.weight).sum();
    if total < WORTHWHILE && !rules.is_finest() {
        cycles = chooser.choose(&mut functions, false).0;
    }
    if hindered.iter().map(|each| program.symbol(each.function).weight).sum::<u64>() >= WORTHWHILE || rules.is_finest()
    {
        functions.hindered.extend(hindered);
    }
    cycles.retain(|cycle| !cycle.chosen.is_empty());
    let separation =
        |node: Node| if stays_out_of_line(program, node) { Separation::Declared } else { Separation::Borrowed };
    functions.separations =
        cycles.iter().flat_map(|cycle| &cycle.chosen).map(|&node| (node, separation(node))).collect();
    functions.groups = group(program, cycles, rules);
    functions
}

/// Whether LLVM will not inline the function. This ignores that LLVM inlines even a heavy one that has just one call.
fn stays_out_of_line(program: &Program, node: Node) -> bool {
    let symbol = program.symbol(node);
    symbol.as_callee.is_never_inlined || symbol.weight >= TOO_HEAVY_TO_INLINE && !symbol.as_callee.is_always_inlined
}

/// For each function, the number of its calls in all inputs, and a bit for each argument that is constant in all of
/// them.
fn count_calls(program: &Program, facts: &Facts) -> IndexVec<Node, (u32, u64)> {
    let mut calls = program.per_node((0, u64::MAX));
    for node in program.nodes().filter(|&node| program.symbol(node).as_callee.calls > 0) {
        let (own, all) = (program.symbol(node).as_callee, &mut calls[facts.body(program.resolved(node))]);
        *all = (all.0 + own.calls, all.1 & own.constant_arguments);
    }
    calls
}

/// The strongly connected components, each after those that it leads to. Taking an address counts as a call, since the
/// optimizer may turn it into one. Paths through variables count too, except through costly ones, whose contents other
/// parts do not see.
fn callees_first(program: &Program, facts: &Facts, pins: &Pins, are_pointers_free: bool) -> Vec<Vec<Node>> {
    let is_seen =
        |&node: &Node| program.is_bitcode(node) && !variables::is_costly(program, facts, node, are_pointers_free);
    let (mut graph, mut indices) = (DiGraph::<Node, ()>::new(), program.per_node(None::<NodeIndex>));
    pins.live.iter().copied().filter(is_seen).for_each(|node| indices[node] = Some(graph.add_node(node)));
    for from in graph.node_indices() {
        program
            .edges(graph[from])
            .iter()
            .filter_map(|edge| indices[edge.to])
            .for_each(|to| _ = graph.add_edge(from, to, ()));
    }
    let cycles = petgraph::algo::kosaraju_scc(&graph);
    cycles.into_iter().map(|cycle| cycle.into_iter().map(|index| graph[index]).collect()).collect()
}

struct Chooser<'a> {
    program: &'a Program,
    facts: &'a Facts<'a>,
    pins: &'a Pins,
    rules: &'a Rules,
    hindrances: Hindrances,
    calls: IndexVec<Node, (u32, u64)>,
    order: Vec<Vec<Node>>,
}

impl Chooser<'_> {
    /// Chooses the targets of pointers, and also heavy functions if `takes_heavy`. The second result has the heavy
    /// functions that a hindrance rules out.
    fn choose(&self, functions: &mut Functions, takes_heavy: bool) -> (Vec<Cycle>, Vec<Hindered>) {
        let (mut cycles, mut hindered) = (Vec::<Cycle>::new(), Vec::new());
        let mut cycle_of = self.program.per_node(None);
        for members in &self.order {
            let called = || members.iter().flat_map(|&node| self.program.edges(node)).map(|edge| edge.to);
            let callees = BTreeSet::<usize>::from_iter(called().filter_map(|node| cycle_of[node]));
            let mut cycle = self.gather(members, &callees, &cycles);
            if let (&[node], true) = (&members[..], takes_heavy) {
                let kept = self.kept_callees(node, cycle.weight, &callees, &cycles, &functions.pointer_targets);
                kept.into_iter().for_each(|at| cycles[at].chosen.clear());
                cycle = self.gather(members, &callees, &cycles);
            }
            for &node in members {
                if functions.pointer_targets.binary_search(&node).is_ok() {
                    cycle.chosen.push(node);
                } else if takes_heavy && self.is_heavy(node, cycle.weight) {
                    match self.hindrance(node) {
                        Some(why) => hindered.push(why),
                        None => cycle.chosen.push(node),
                    }
                }
            }
            if self.rules.is_amdgcn && !cycle.calls_indirectly && !called().any(|node| members.contains(&node)) {
                functions.nonrecursive.extend(&cycle.chosen);
            }
            members.iter().for_each(|&node| cycle_of[node] = Some(cycles.len()));
            cycles.push(cycle);
        }
        (cycles, hindered)
    }

    /// Sums up `members` and their callees into a cycle with nothing chosen yet. `callees` are indices into `cycles`.
    fn gather(&self, members: &[Node], callees: &BTreeSet<usize>, cycles: &[Cycle]) -> Cycle {
        let mut cycle = Cycle {
            weight: members.iter().map(|&node| self.facts.weight(node)).sum(),
            calls_indirectly: members.iter().any(|&node| self.program.symbol(node).calls_indirectly),
            ..Cycle::default()
        };
        for callee in callees.iter().map(|&at| &cycles[at]) {
            let is_copied = callee.chosen.is_empty();
            cycle.weight = cycle.weight.saturating_add(if is_copied { callee.weight } else { 0 }).min(u32::MAX.into());
            cycle.depth = cycle.depth.max(callee.depth + usize::from(!is_copied));
            cycle.calls_indirectly |= callee.calls_indirectly;
        }
        cycle
    }

    /// The callees, chosen so far, that only `function` uses and that go into its part instead of their own. A light
    /// wrapper keeps its one such callee however heavy that is.
    fn kept_callees(
        &self,
        function: Node,
        weight: u64,
        callees: &BTreeSet<usize>,
        cycles: &[Cycle],
        pointer_targets: &[Node],
    ) -> Vec<usize> {
        let is_own = |&at: &usize| {
            let [callee] = cycles[at].chosen[..] else { return false };
            self.pins.referrers[callee].iter().all(|&user| user == function || user == callee)
                && pointer_targets.binary_search(&callee).is_err()
                && self.facts.roots.binary_search(&callee).is_err()
        };
        let own: Vec<_> = callees.iter().copied().filter(is_own).collect();
        let total = weight + own.iter().map(|&at| cycles[at].weight).sum::<u64>();
        let fits = total <= HEAVIEST_FAMILY || own.len() == 1 && weight < LIGHTEST;
        let is_target = pointer_targets.binary_search(&function).is_ok() && stays_out_of_line(self.program, function);
        let is_chosen = is_target || self.is_heavy(function, total) && self.hindrance(function).is_none();
        if fits && is_chosen && !self.rules.is_finest() { own } else { Vec::new() }
    }

    fn is_heavy(&self, node: Node, weight: u64) -> bool {
        let (symbol, (calls, _)) = (self.program.symbol(node), self.calls[node]);
        let is_called_enough = calls > u32::from(!symbol.as_callee.is_never_inlined);
        let is_user_code = symbol.is_emitted() && !symbol.is_kernel && !self.facts.is_runtime(node);
        is_user_code
            && stays_out_of_line(self.program, node)
            && is_called_enough
            && (weight >= LIGHTEST || self.rules.is_finest())
    }

    fn hindrance(&self, node: Node) -> Option<Hindered> {
        // A function that never returns, such as `__assert_fail`, need not be fast.
        let minds_speed = self.program.symbol(node).as_callee.may_return && !self.rules.is_finest();
        let is_specialized = self.calls[node].1 != 0 && !self.facts.of[node].is_exported && minds_speed;
        let by_argument = Hindered { function: node, hindrance: Hindrance::ConstantArgument, culprit: node };
        self.hindrances.of(node).or(is_specialized.then_some(by_argument))
    }
}

/// Groups cycles of the same depth and file. Those do not call each other, so parts never call each other in a circle.
/// Groups have equal numbers of cycles, not equal weights, so that an edit to one function seldom moves another.
fn group(program: &Program, cycles: Vec<Cycle>, rules: &Rules) -> Vec<Vec<Node>> {
    let name = |node: &Node| name_fields::stable(&program.symbol(*node).name);
    let mut alike = BTreeMap::<(usize, UnitId), Vec<Cycle>>::new();
    for mut cycle in cycles {
        cycle.chosen.sort_by_cached_key(name);
        alike.entry((cycle.depth, program.unit_of(cycle.chosen[0]))).or_default().push(cycle);
    }
    let mut groups = Vec::new();
    for ((depth, _), mut cycles) in alike {
        cycles.sort_by_cached_key(|cycle| name(&cycle.chosen[0]));
        let mean = cycles.iter().map(|cycle| cycle.weight).sum::<u64>() / cycles.len() as u64;
        let size =
            if rules.is_finest() { 1 } else { (PART_WEIGHT / mean.max(1).next_power_of_two()).next_power_of_two() };
        let pieces = cycles
            .chunks(size as usize)
            .map(|piece| Vec::from_iter(piece.iter().flat_map(|cycle| &cycle.chosen).copied()));
        groups.extend(pieces.map(|piece| (depth, piece)));
    }
    groups.sort_by_cached_key(|(depth, piece)| (*depth, name(&piece[0])));
    groups.into_iter().map(|(_, piece)| piece).collect()
}
