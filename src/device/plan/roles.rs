//! Decides what each part does with each definition that it reaches.

use super::facts::{Facts, Separation};
use super::reach::Reach;
use super::rules::Rules;
use crate::device::program::{Node, Program};
use crate::ffi::llvm::{GlobalKind, Linkage};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Role {
    /// A copy of the part's own, which the optimizer may change at will.
    Private,
    /// The definition that the host and ready-made objects find, with this linkage.
    Exported(Linkage),
    /// The one definition of a variable or function that other parts use too.
    Shared,
    /// Defined elsewhere, but never changing, so the part may fold its contents or inline it.
    Borrowed,
    /// Defined by another part.
    Declared,
}

#[derive(Clone, Copy, Debug)]
pub struct PartMember {
    pub node: Node,
    pub role: Role,
    /// Whether this part is the symbol's one owner, which also emits its `used`, constructor and destructor entries.
    pub is_owned: bool,
    /// Whether it goes by a hidden name that we make up, in every part.
    pub is_promoted: bool,
    /// Whether it is a variable that can be marked constant.
    pub never_changes: bool,
    /// Whether it must keep its place in its section.
    pub is_ordered: bool,
    /// Whether the part only declares the symbol and need not read the input that defines it.
    pub is_elsewhere: bool,
    /// For an alias of another part's function, that function, which takes its place here.
    pub alias_of: Option<Node>,
}

pub fn assign(program: &Program, facts: &Facts, roots_of_parts: &[Vec<Node>], rules: &Rules) -> Vec<Vec<PartMember>> {
    let mut reach = Reach::new(program);
    let mut owner = program.per_node(None);
    let mut users = program.per_node(0usize);
    for (part, roots) in roots_of_parts.iter().enumerate() {
        roots.iter().for_each(|&root| owner[root] = Some(part));
    }
    let mut closures = Vec::new();
    for (part, roots) in roots_of_parts.iter().enumerate() {
        let mut closure = facts.members(&mut reach, roots);
        closure.sort_unstable();
        for &node in &closure {
            owner[node].get_or_insert(part);
            users[node] += 1;
        }
        closures.push(closure);
    }
    let member = |part: usize, node: Node| {
        let is_owned = owner[node] == Some(part);
        let fact = facts.of[node];
        // Even if no other part uses them, a symbol compiled apart must survive the optimizer, and the shared memory
        // that it uses must keep its address.
        let is_kept = fact.separation != Separation::None || fact.is_used_apart && rules.is_amdgcn;
        let alias_of = fact.alias_of.filter(|&function| owner[function] != Some(part));
        let role = match alias_of {
            Some(_) => Role::Declared,
            None => role(program, facts, node, is_owned, users[node] > 1 || is_kept),
        };
        let is_elsewhere = fact.separation == Separation::Declared && !is_owned || alias_of.is_some();
        let is_variable = program.symbol(node).kind == GlobalKind::Variable;
        let is_promoted = role != Role::Private && program.symbol(node).is_emitted() && !facts.of[node].is_exported;
        let never_changes = is_variable && facts.never_changes(node);
        PartMember {
            node,
            role,
            is_owned,
            is_promoted,
            never_changes,
            is_ordered: facts.is_ordered(node),
            is_elsewhere,
            alias_of,
        }
    };
    closures
        .iter()
        .enumerate()
        .map(|(part, closure)| closure.iter().map(|&node| member(part, node)).collect())
        .collect()
}

fn role(program: &Program, facts: &Facts, node: Node, is_owned: bool, has_several_users: bool) -> Role {
    let (symbol, fact) = (program.symbol(node), facts.of[node]);
    let exported = Role::Exported(match symbol.linkage {
        Linkage::Common => Linkage::Common,
        // Callers rely on the attributes that LLVM infers for a function compiled apart, and a weak one gets none.
        _ if fact.overrides_ready_made || fact.separation != Separation::None && symbol.is_code => Linkage::External,
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        linkage => linkage,
    });
    if symbol.linkage == Linkage::AvailableExternally {
        return Role::Borrowed;
    }
    if facts.is_shared_memory(node) && fact.is_exported && has_several_users && !fact.is_used_apart {
        // Each launch has its own shared memory, so every part may define the variable.
        return Role::Exported(Linkage::Weak);
    }
    if fact.is_exported && is_owned {
        return exported;
    }
    if facts.is_copyable(node) || !has_several_users {
        Role::Private
    } else if is_owned {
        Role::Shared
    } else if fact.separation == Separation::Declared {
        Role::Declared
    } else if fact.separation == Separation::Borrowed || facts.never_changes(node) {
        Role::Borrowed
    } else {
        Role::Declared
    }
}
