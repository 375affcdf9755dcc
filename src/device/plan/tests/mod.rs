//! Plans random programs, and checks in the slow, obvious way that the parts mean what one module would.

mod programs;

use super::recipe::{Recipe, Treatment};
use super::*;
use crate::device::abi::Name;
use crate::device::program::{Agreed, UseKind};
use crate::ffi::llvm::{GlobalKind, Linkage};
use programs::{Definition, Kind, Named, node, program_of, programs};
use proptest::prelude::*;

struct Planned {
    names: Vec<Named>,
    program: Program,
    parts: Vec<(Part, Recipe, Vec<UnitId>)>,
    apart: Apart,
    rules: Rules,
}

fn planned() -> impl Strategy<Value = (Vec<Named>, Rules)> {
    use Partition::{Auto, Function, Kernel};
    let partitions = prop::sample::select(vec![Auto, Kernel, Function, Function, Partition::None]);
    let rules = (partitions, any::<bool>()).prop_map(|(partition, is_amdgcn)| Rules {
        partition,
        is_amdgcn,
        compiles_functions_apart: true,
        infers_bounds: true,
    });
    (programs(), rules)
}

fn is_definition(role: Role) -> bool {
    !matches!(role, Role::Declared | Role::Borrowed)
}

impl Planned {
    fn new((names, rules): (Vec<Named>, Rules)) -> Planned {
        let program = program_of(&names);
        let Plan { parts, apart, .. } = plan(&program, &rules);
        let with_recipe = |part| {
            let (recipe, units) = recipe::write(&program, &part, &apart, &Agreed::default(), rules.partition);
            (part, recipe, units)
        };
        let parts = parts.into_iter().map(with_recipe).collect();
        Planned { names, program, parts, apart, rules }
    }

    fn body(&self, node: Node) -> Node {
        let symbol = self.program.symbol(node);
        if symbol.is_code && symbol.kind == GlobalKind::Alias { self.program.edges(node)[0].to } else { node }
    }

    fn pointer_targets(&self) -> Vec<Node> {
        let members = self.parts.iter().flat_map(|part| &part.0.members);
        let taken =
            members.flat_map(|member| self.program.edges(member.node)).filter(|edge| edge.kind == UseKind::Address);
        taken.map(|edge| edge.to).filter(|&to| self.program.symbol(to).is_code).collect()
    }

    /// All that a kernel may run. A call through a pointer may lead to any function whose address is taken.
    fn run_by(&self, kernel: Node) -> BTreeSet<Node> {
        let (mut run, mut pending, targets) = (BTreeSet::new(), vec![kernel], self.pointer_targets());
        while let Some(node) = pending.pop() {
            if run.insert(node) && self.program.symbol(node).is_code {
                let calls = self.program.edges(node).iter().filter(|edge| edge.kind != UseKind::Address);
                pending.extend(calls.map(|edge| edge.to));
                pending.extend(targets.iter().filter(|_| self.program.symbol(node).calls_indirectly));
            }
        }
        run
    }

    /// Each name with the definition that must be linked.
    fn winners(&self) -> impl Iterator<Item = (&Named, Node)> {
        self.names.iter().enumerate().map(|(index, named)| (named, node(&self.names, named.winner(), index)))
    }

    fn roles(&self, node: Node) -> Vec<(usize, Role)> {
        self.parts.iter().enumerate().filter_map(|(at, part)| Some((at, part.0.member(node)?.role))).collect()
    }

    fn defining_parts(&self, node: Node) -> Vec<usize> {
        self.roles(node).into_iter().filter(|(_, role)| is_definition(*role)).map(|(at, _)| at).collect()
    }

    /// What the linker of the image sees of a node in a part. None if that is nothing.
    fn global_name(&self, part: usize, node: Node) -> Option<Name> {
        let name = &self.program.symbol(node).name;
        let form = self.parts[part].1.final_forms.get(name).filter(|_| self.program.resolved(node) == node)?;
        (!form.linkage.is_local()).then(|| form.new_name.clone().unwrap_or(name.clone()))
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_reference_finds_the_definition_that_a_linker_would_take(input in planned()) {
        let planned = Planned::new(input);
        let program = &planned.program;
        for (index, (_, winner)) in planned.winners().enumerate() {
            prop_assert!((0..programs::UNITS).all(|unit| program.resolved(node(&planned.names, unit, index)) == winner));
        }
        for (at, (part, recipe, units)) in planned.parts.iter().enumerate() {
            for member in &part.members {
                if !member.is_elsewhere {
                    prop_assert!(program.edges(member.node).iter().all(|edge| part.member(edge.to).is_some()));
                    let input = units.iter().position(|&unit| unit == program.unit_of(member.node)).unwrap();
                    let treatment = &recipe.inputs[input].treatments[program.symbol_id(member.node).index()];
                    let is_loser = program.resolved(member.node) != member.node;
                    let is_taken = matches!(treatment, Treatment::Take { .. });
                    prop_assert_eq!((matches!(treatment, Treatment::Declare { .. }), is_taken), (is_loser, !is_loser));
                }
                if let Some(function) = member.alias_of {
                    let name = |node| &program.symbol(node).name;
                    let is_named = program.resolved(member.node) == member.node;
                    prop_assert_eq!(recipe.aliases.get(name(member.node)), is_named.then(|| name(function)));
                    prop_assert!(function == planned.body(member.node) && program.resolved(function) == function);
                } else if !is_definition(member.role) {
                    let (name, owners) = (planned.global_name(at, member.node), planned.defining_parts(member.node));
                    prop_assert!(name.is_some());
                    prop_assert_eq!(Vec::from_iter(owners.iter().map(|&at| planned.global_name(at, member.node))), [name]);
                }
            }
        }
    }

    #[test]
    fn a_name_has_one_definition_that_is_aligned_for_all(input in planned()) {
        let planned = Planned::new(input);
        for (named, winner) in planned.winners() {
            let (name, roles) = (&planned.program.symbol(winner).name, planned.roles(winner));
            let exported = roles.iter().filter(|(_, role)| matches!(role, Role::Exported(_))).count();
            let is_used_apart = roles.iter().any(|(_, role)| !is_definition(*role));
            if named.kind == Kind::SharedMemory && !is_used_apart {
                prop_assert_eq!(exported > 0, named.is_public);
            } else {
                prop_assert_eq!(exported, usize::from(named.is_public));
            }
            let is_folded = roles.iter().any(|(_, role)| *role == Role::Borrowed);
            prop_assert!(!is_folded || named.kind == Kind::Constant || named.kind.is_code(), "a variable's first value is taken for its last");

            let own = planned.program.symbol(winner);
            if own.kind == GlobalKind::Variable && !matches!(named.kind, Kind::TableEntry | Kind::Alias) {
                let largest = named.definitions.iter().flatten().map(|definition| definition.alignment).max();
                for at in planned.defining_parts(winner) {
                    prop_assert_eq!(planned.parts[at].1.alignments.get(name).copied().or(Some(own.alignment)), largest);
                }
            }
        }
    }

    #[test]
    fn whatever_has_an_address_has_one(input in planned()) {
        let planned = Planned::new(input);
        let (program, mut pointer_parts) = (&planned.program, BTreeSet::new());
        let kind = |node: Node| planned.names[program.symbol_id(node).index()].kind;
        let (mut pointed_to, is_apart) = (BTreeSet::new(), |node: &Node| planned.apart.pointer_targets.contains(node));
        for (at, (part, ..)) in planned.parts.iter().enumerate() {
            for edge in part.members.iter().filter(|member| !member.is_elsewhere).flat_map(|member| program.edges(member.node)) {
                if edge.kind == UseKind::Address && program.symbol(edge.to).is_code {
                    pointer_parts.insert(at);
                    pointed_to.insert(planned.body(edge.to));
                }
            }
        }
        for node in program.nodes().filter(|&node| !planned.roles(node).is_empty()) {
            match kind(node) {
                Kind::Kernel | Kind::Interpreter => prop_assert_eq!(planned.roles(node).len(), 1),
                Kind::Function | Kind::OutOfLine | Kind::IndirectCaller | Kind::Constructor | Kind::SharedMemory | Kind::FunctionAlias => {}
                _ => prop_assert_eq!(planned.defining_parts(node).len(), 1),
            }
            if program.symbol(node).kind == GlobalKind::Alias {
                let (own, targets) = (planned.defining_parts(node), planned.defining_parts(program.edges(node)[0].to));
                prop_assert!(own == targets || kind(node).is_code() && own.iter().all(|at| targets.contains(at)));
            }
            for (at, role) in planned.roles(node).into_iter().filter(|_| !pointed_to.is_empty()) {
                if kind(node) == Kind::IndirectCaller || pointed_to.contains(&node) && role != Role::Private && !is_apart(&node) {
                    pointer_parts.insert(at);
                }
            }
        }
        prop_assert!(pointer_parts.len() <= 1 || pointed_to.iter().all(is_apart), "function pointers cross parts");
        prop_assert!(pointed_to.into_iter().filter(is_apart).all(|target| planned.defining_parts(target).len() == 1));
    }

    #[test]
    fn a_part_is_compiled_after_all_that_its_code_calls_by_name(input in planned()) {
        let planned = Planned::new(input);
        let home = |node: Node| planned.parts.iter().position(|part| part.0.calls.entries.contains(&node));
        for (at, (part, ..)) in planned.parts.iter().enumerate() {
            let compiled = part.members.iter().filter(|member| is_definition(member.role) && planned.program.symbol(member.node).is_code);
            let own: Vec<_> = if part.calls.entries.is_empty() { compiled.map(|member| member.node).collect() } else { part.calls.entries.clone() };
            for edge in own.iter().flat_map(|&node| planned.program.edges(node)).filter(|edge| edge.kind == UseKind::Call) {
                let callee = planned.body(edge.to);
                let is_here = is_definition(part.member(callee).unwrap().role) || !planned.program.symbol(callee).is_code;
                prop_assert!(is_here || part.calls.callees.contains(&callee));
            }
            for &callee in &part.calls.callees {
                prop_assert!(home(callee).is_some_and(|home| part.calls.entries.is_empty() || home < at), "parts wait in a circle");
            }
        }
    }

    #[test]
    fn a_kernels_shared_memory_is_one_set_of_variables_that_do_not_overlap(input in planned()) {
        let planned = Planned::new(input);
        let program = &planned.program;
        for (at, kernel) in planned.parts.iter().enumerate().flat_map(|(at, part)| part.0.kernels.iter().map(move |&kernel| (at, kernel))) {
            let run = planned.run_by(kernel);
            let uses = |node: &Node| program.edges(*node).iter().map(|edge| edge.to).filter(|&to| program.symbol(to).address_space != 0);
            let code = || run.iter().filter(|&&node| program.symbol(node).is_code);
            for variable in code().filter(|&&node| !planned.defining_parts(node).contains(&at)).flat_map(uses) {
                prop_assert_eq!(planned.defining_parts(variable).len(), 1, "code of another part uses its own copy");
                prop_assert_eq!(planned.apart.addresses.contains_key(&variable), planned.rules.is_amdgcn);
            }
            let placed = code().flat_map(uses).filter_map(|variable| Some((*planned.apart.addresses.get(&variable)?, variable)));
            let mut end = 0;
            for (address, variable) in BTreeSet::from_iter(placed) {
                prop_assert!(address >= end && address.is_multiple_of(program.symbol(variable).alignment.into()));
                end = address + program.symbol(variable).size;
            }
            prop_assert!(end <= planned.apart.reserved.get(&kernel).copied().unwrap_or(0));
        }
    }

    #[test]
    fn tables_and_constructors_keep_the_order_of_the_line(input in planned()) {
        let planned = Planned::new(input);
        let in_line_order = |kind: Kind| {
            let of_kind = planned.winners().filter(|(named, node)| named.kind == kind && !planned.roles(*node).is_empty());
            Vec::from_iter(BTreeSet::from_iter(of_kind.map(|(_, node)| node)))
        };
        let table: Vec<_> = in_line_order(Kind::TableEntry).iter().map(|&node| planned.program.symbol(node).name.clone()).collect();
        let tables = planned.parts.iter().map(|part| &part.1.ordered_variables).filter(|table| !table.is_empty());
        prop_assert_eq!(Vec::from_iter(tables), Vec::from_iter((!table.is_empty()).then_some(&table)));

        let mut lists = Vec::new();
        for (_, recipe, units) in &planned.parts {
            let kept = recipe.inputs.iter().zip(units).flat_map(|(input, &unit)| {
                let entries = planned.program.units[unit].summary.structors[0].iter().zip(&input.keeps_structors[0]);
                entries.filter(|entry| *entry.1).map(move |entry| (unit, entry.0.function.unwrap()))
            });
            let list: Vec<_> = kept.map(|(unit, function)| planned.program.node(unit, function)).collect();
            lists.extend((!list.is_empty()).then_some(list));
        }
        let constructors = in_line_order(Kind::Constructor);
        prop_assert_eq!(constructors.len(), planned.names.iter().filter(|named| named.kind == Kind::Constructor).count());
        prop_assert_eq!(lists, Vec::from_iter((!constructors.is_empty()).then_some(constructors)));
    }
}

fn kernels_per_part(kernels: usize, library_weight: u64) -> Vec<usize> {
    let code =
        |weight, references| Some(Definition { linkage: Linkage::External, size: 0, alignment: 0, weight, references });
    let kernel = Named { kind: Kind::Kernel, is_public: true, definitions: [code(200, vec![(0, false)]), None, None] };
    let library =
        Named { kind: Kind::Function, is_public: false, definitions: [None, code(library_weight, Vec::new()), None] };
    let names: Vec<_> = [library].into_iter().chain(std::iter::repeat_n(kernel, kernels)).collect();
    plan(&program_of(&names), &Rules::default()).parts.iter().map(|part| part.kernels.len()).collect()
}

#[test]
fn light_code_is_copied_freely_and_heavy_code_within_bounds() {
    assert_eq!(kernels_per_part(64, 500), [2; 32]);
    assert_eq!(kernels_per_part(32, 100_000), [16; 2]);
    assert_eq!(kernels_per_part(192, 1_000_000), [48; 4]);
}

/// A kernel that calls the root of a binary tree.
fn tree(functions: usize, weight: impl Fn(usize) -> u64) -> Program {
    let named = |kind, weight, callees: Vec<usize>| {
        let references = callees.into_iter().filter(|&at| at <= functions).map(|at| (at, false)).collect();
        let definition = Definition { linkage: Linkage::External, size: 0, alignment: 0, weight, references };
        Named { kind, is_public: kind == Kind::Kernel, definitions: [Some(definition), None, None] }
    };
    let tree = (1..=functions).map(|at| named(Kind::OutOfLine, weight(at), vec![2 * at, 2 * at + 1]));
    let names: Vec<_> = [named(Kind::Kernel, 100, vec![1])].into_iter().chain(tree).collect();
    program_of(&names)
}

/// The number of functions that each part compiles for others.
fn entries(program: &Program) -> Vec<usize> {
    let rules = Rules { compiles_functions_apart: true, ..Rules::default() };
    plan(program, &rules).parts.iter().map(|part| part.calls.entries.len()).filter(|&it| it > 0).collect()
}

#[test]
fn a_constant_argument_keeps_a_function_with_its_callers_unless_it_never_returns() {
    let parts = [true, false].map(|may_return| {
        let mut program = tree(1, |_| 20_000);
        let known = &mut program.units[UnitId::new(0)].summary.symbols.raw[1].as_callee;
        (known.constant_arguments, known.may_return) = (1, may_return);
        entries(&program).len()
    });
    assert_eq!(parts, [0, 1]);
}

#[test]
fn a_function_keeps_the_callees_that_are_its_own_while_they_are_light() {
    assert_eq!(entries(&tree(63, |_| 300)), [1; 9]);
    assert_eq!(entries(&tree(7, |_| 3000)), [1; 7]);
    assert_eq!(entries(&tree(2, |at| if at == 1 { 50 } else { 20_000 })), [1], "a wrapper");
}

#[test]
fn a_huge_file_gets_larger_parts() {
    assert_eq!(kernels_per_part(400, 500), [5; 80]);
}
