//! How to build a part's module from the inputs. `draft` sees nothing else, so equal recipes give equal modules.

use super::apart::Apart;
use super::part::Part;
use super::roles::{PartMember, Role};
use crate::cli::Partition;
use crate::device::abi::name_fields::{self, PROMOTED_MARK};
use crate::device::abi::{CALLEE_MARK, ENTRY_MARK, Name, THREADS_ATTRIBUTE, WAVES_ATTRIBUTE};
use crate::device::program::{Agreed, Digest, Node, Program, UnitId};
use crate::ffi::llvm::{GlobalKind, Linkage, Visibility};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
pub struct Recipe {
    pub inputs: Vec<Ingredient>,
    /// Keyed by each member's name in the merged module.
    pub final_forms: BTreeMap<Name, FinalForm>,
    /// For each alias of another part's function, that function. Both go by their names in the merged module.
    pub aliases: BTreeMap<Name, Name>,
    /// The names of the part's variables that no public symbol or ready-made object has. A local variable with any
    /// other name is renamed, so that the host's look-up cannot find it by mistake.
    pub unambiguous_variables: BTreeSet<Name>,
    /// The variables whose order in their sections counts, in that order and by their names in the merged module.
    pub ordered_variables: Vec<Name>,
    /// The least alignment of each variable named here, whatever its definition says.
    pub alignments: BTreeMap<Name, u32>,
    pub agreed: Agreed,
    /// Whether to remove the runtime's unused cases for parallel regions, and debug info's imports of functions.
    pub prunes: bool,
}

/// What to take from one input.
#[derive(Serialize)]
pub struct Ingredient {
    /// The hash of the input's code, which stands for that code in the recipe's hash.
    pub digest: Digest,
    /// Whether to read `Summary::slim`, which lacks the contents of large variables, in place of the input.
    pub is_slim: bool,
    /// For each entry of `Summary::used` and of `Summary::structors`, whether this part emits it.
    pub keeps_used: Vec<bool>,
    pub keeps_structors: [Vec<bool>; 2],
    pub keeps_debug_info: bool,
    /// One for each symbol.
    pub treatments: Vec<Treatment>,
}

/// What is done to one symbol of an input before the inputs are merged.
#[derive(Serialize)]
pub enum Treatment {
    /// The input only declares the symbol, so nothing needs to change.
    Leave,
    /// Another input's definition wins, or another part compiles this one.
    Declare { new_name: Option<Name> },
    /// The part does not reach the definition.
    Drop,
    /// A local definition that stays local. LLVM's linker brings it along with what refers to it.
    TakeIfReferredTo { never_changes: bool },
    /// A definition that is external while the inputs are merged, so that LLVM's linker takes it in any case.
    Take { never_changes: bool, role: Role, new_name: Option<Name> },
}

/// What a member becomes once the merged module has one symbol of each name.
#[derive(Serialize)]
pub struct FinalForm {
    pub linkage: Linkage,
    pub visibility: Option<Visibility>,
    /// The true size of a variable that another part defines. An input may declare another size, which nvlink refuses.
    pub size: Option<u64>,
    pub new_name: Option<Name>,
    pub never_changes: bool,
    pub is_nonrecursive: bool,
    /// String attributes to set on a function, as keys and values.
    pub attributes: Vec<(&'static str, String)>,
    /// The fixed address of a variable in shared memory, if the planner gave it one.
    pub address: Option<u64>,
}

/// The recipe, and the unit of each of its inputs.
pub fn write(
    program: &Program,
    part: &Part,
    apart: &Apart,
    agreed: &Agreed,
    partition: Partition,
) -> (Recipe, Vec<UnitId>) {
    let marks = [(ENTRY_MARK, &part.calls.entries), (CALLEE_MARK, &part.calls.callees)];
    let marks = marks.into_iter().flat_map(|(key, nodes)| (0..).zip(nodes).map(move |(at, &node)| (node, (key, at))));
    let writer = RecipeWriter { program, part, apart, marks: marks.collect() };
    let units = if part.keeps_order { part.units.clone() } else { writer.in_stable_order() };
    let variables = part.members.iter().map(|member| program.symbol(member.node));
    let variables = variables.filter(|symbol| symbol.kind == GlobalKind::Variable).map(|symbol| &symbol.name);
    let is_ambiguous = |name: &Name| {
        program.named(name).is_some_and(|node| program.symbol(node).is_public || program.is_ready_made(node))
    };
    let ordered = part.members.iter().filter(|member| writer.is_ordered_variable(member));
    let nodes = part.units.iter().flat_map(|&unit| program.nodes_of(unit));
    let alignment = |node| program.raised_alignment(node).map(|bytes| (program.symbol(node).name.clone(), bytes));
    let recipe = Recipe {
        ordered_variables: ordered.filter_map(|member| writer.name_in_merge(member)).collect(),
        alignments: nodes.filter_map(alignment).collect(),
        agreed: agreed.clone(),
        inputs: units.iter().map(|&unit| writer.input(unit)).collect(),
        final_forms: part.members.iter().filter_map(|member| writer.final_form(member)).collect(),
        aliases: part.members.iter().filter_map(|member| writer.alias(member)).collect(),
        unambiguous_variables: variables.filter(|name| !is_ambiguous(name)).cloned().collect(),
        // `--partition=none` compiles what the stock wrapper would, so that it can serve as the reference.
        prunes: partition != Partition::None,
    };
    (recipe, units)
}

struct RecipeWriter<'a> {
    program: &'a Program,
    part: &'a Part,
    apart: &'a Apart,
    /// For each of the part's entries and callees, the attribute that marks it as such and its index in that list.
    marks: FxHashMap<Node, (&'static str, usize)>,
}

impl RecipeWriter<'_> {
    /// The part's inputs, sorted by symbol name so that reordering the link line changes nothing. A part with
    /// constructors or destructors keeps the line's order.
    fn in_stable_order(&self) -> Vec<UnitId> {
        let (program, mut units) = (self.program, self.part.units.clone());
        if !units.iter().any(|&unit| self.keeps_structors(unit).concat().contains(&true)) {
            units.sort_by_cached_key(|&unit| {
                let first = program.nodes_of(unit).find(|&node| self.part.member(node).is_some());
                (program.units[unit].is_runtime(), first.map(|node| name_fields::stable(&program.symbol(node).name)))
            });
        }
        units
    }

    fn is_owned(&self, node: Node) -> bool {
        self.part.member(self.part.definition(node)).is_some_and(|member| member.is_owned)
    }

    fn keeps_structors(&self, unit: UnitId) -> [Vec<bool>; 2] {
        let keeps = |entry| self.program.live_structor(unit, entry).is_some_and(|node| self.is_owned(node));
        self.program.units[unit].summary.structors.each_ref().map(|list| list.iter().map(keeps).collect())
    }

    fn input(&self, unit: UnitId) -> Ingredient {
        let (program, summary) = (self.program, &self.program.units[unit].summary);
        let describes =
            |member: &PartMember| program.symbol(member.node).is_code && !member.is_elsewhere || member.is_owned;
        Ingredient {
            digest: summary.digest,
            is_slim: self.apart.slim_units.contains(&unit),
            keeps_used: summary
                .used
                .iter()
                .map(|&symbol| self.is_owned(program.resolved(program.node(unit, symbol))))
                .collect(),
            keeps_structors: self.keeps_structors(unit),
            keeps_debug_info: program.nodes_of(unit).filter_map(|node| self.part.member(node)).any(describes),
            treatments: program.nodes_of(unit).map(|node| self.treatment(node)).collect(),
        }
    }

    fn treatment(&self, node: Node) -> Treatment {
        let (symbol, resolved) = (self.program.symbol(node), self.program.resolved(node));
        let member = self.part.member(node);
        if !symbol.is_defined {
            return Treatment::Leave;
        }
        let chosen = self.part.definition(resolved);
        if chosen != node
            && (member.is_some() || self.part.member(chosen).is_some() || self.program.is_ready_made(chosen))
        {
            return Treatment::Declare { new_name: None };
        }
        if member.is_some_and(|member| member.is_elsewhere) {
            return Treatment::Declare { new_name: symbol.linkage.is_local().then(|| self.promoted_name(node)) };
        }
        let Some(member @ &PartMember { never_changes, role, .. }) = member else { return Treatment::Drop };
        match symbol.linkage.is_local() {
            true if self.name_in_merge(member).is_none() => Treatment::TakeIfReferredTo { never_changes },
            is_local => Treatment::Take { never_changes, role, new_name: is_local.then(|| self.promoted_name(node)) },
        }
    }

    fn is_ordered_variable(&self, member: &PartMember) -> bool {
        member.is_ordered && self.program.symbol(member.node).kind == GlobalKind::Variable
    }

    /// The member's name while the inputs are merged. None if it stays local all along, or lost symbol resolution.
    fn name_in_merge(&self, member: &PartMember) -> Option<Name> {
        let symbol = self.program.symbol(member.node);
        if symbol.linkage.is_local() {
            (member.role != Role::Private || self.is_ordered_variable(member)).then(|| self.promoted_name(member.node))
        } else {
            (self.part.definition(self.program.resolved(member.node)) == member.node).then(|| symbol.name.clone())
        }
    }

    fn alias(&self, member: &PartMember) -> Option<(Name, Name)> {
        Some((self.name_in_merge(member)?, self.name_in_merge(self.part.member(member.alias_of?)?)?))
    }

    fn final_form(&self, member: &PartMember) -> Option<(Name, FinalForm)> {
        let (symbol, name_in_merge) = (self.program.symbol(member.node), self.name_in_merge(member)?);
        let linkage = match member.role {
            Role::Private if symbol.linkage.is_local() => symbol.linkage,
            Role::Private => Linkage::Internal,
            Role::Exported(linkage) => linkage,
            Role::Shared | Role::Declared => Linkage::External,
            Role::Borrowed => Linkage::AvailableExternally,
        };
        let visibility = if member.is_promoted { Visibility::Hidden } else { symbol.visibility };
        let form = FinalForm {
            never_changes: member.never_changes && member.is_elsewhere,
            is_nonrecursive: member.is_owned && self.apart.nonrecursive.contains(&member.node),
            attributes: self.attributes(member),
            address: self.apart.addresses.get(&member.node).copied(),
            linkage,
            size: (member.role == Role::Declared && symbol.kind == GlobalKind::Variable).then_some(symbol.size),
            visibility: (member.role != Role::Private).then_some(visibility),
            new_name: match member.is_promoted {
                true => Some(self.promoted_name(member.node)),
                false => (name_in_merge != symbol.name).then(|| symbol.name.clone()),
            },
        };
        Some((name_in_merge, form))
    }

    fn attributes(&self, member: &PartMember) -> Vec<(&'static str, String)> {
        let mark = self.marks.get(&member.node).map(|&(key, at)| (key, at.to_string()));
        let bounds = self.apart.bounds.get(&member.node).filter(|_| member.is_owned).copied().unwrap_or_default();
        let own = self.program.symbol(member.node).bounds;
        let threads = bounds
            .threads
            .filter(|_| own.threads.is_none())
            .map(|(least, most)| (THREADS_ATTRIBUTE, format!("{least},{most}")));
        let waves =
            bounds.occupancy.filter(|_| own.occupancy.is_none()).map(|least| (WAVES_ATTRIBUTE, least.to_string()));
        [mark, threads, waves].into_iter().flatten().collect()
    }

    /// Unique in the image, and an identifier that PTX accepts.
    fn promoted_name(&self, node: Node) -> Name {
        let (symbol, unit) = (self.program.symbol(node), self.program.unit_of(node));
        let is_identifier = symbol.name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
        if symbol.is_code && !symbol.linkage.is_local() && is_identifier {
            return symbol.name.clone();
        }
        // The compiler numbers private variables (`.str.1`), so an edit elsewhere in the file renames them.
        let own: &[u8] = if symbol.linkage == Linkage::Private && !symbol.is_code { b"unnamed" } else { &symbol.name };
        let own = own.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' });
        own.chain(format!("{PROMOTED_MARK}{}_{}", unit.index(), self.program.symbol_id(node).index()).bytes()).collect()
    }
}
