//! Builds a part's module from the inputs, reading only the function bodies that the part needs.

use super::graph::{Graph, Node};
use super::plan::{self, Member, Part, Role};
use super::summary::Name;
use crate::ffi::llvm::{Context, Global, Linkage, Module, StructorList, Visibility};
use anyhow::{Context as _, Result};
use rustc_hash::FxHashMap;

/// Each call to LLVM's linker first walks its whole destination, so many inputs are merged as a tree.
const MOST_MERGED_IN_A_ROW: usize = 16;

pub fn import<'c>(context: &'c Context, graph: &Graph, part: &Part) -> Result<Module<'c>> {
    let import = Import { graph, part };
    let mut module = import.merge(context, &part.units)?;
    import.apply_roles(&module);
    import.rename_namesakes(&module);
    // LLVM 19 crashes on the null that a kernel left out of the part leaves in its annotations.
    module.retain_named_metadata(c"nvvm.annotations", |entry| entry.operand(0).is_some());
    Ok(module)
}

struct Import<'a> {
    graph: &'a Graph,
    part: &'a Part,
}

impl Import<'_> {
    fn merge<'c>(&self, context: &'c Context, units: &[usize]) -> Result<Module<'c>> {
        let mut merged = context.empty_module("offlink")?;
        for branch in units.chunks(units.len().div_ceil(MOST_MERGED_IN_A_ROW)) {
            if let [unit] = *branch {
                let origin = &self.graph.units[unit].input.origin;
                self.open(context, unit).and_then(|module| merged.link(module)).with_context(|| origin.clone())?;
            } else {
                merged.link(self.merge(context, branch)?)?;
            }
        }
        Ok(merged)
    }

    /// Opens an input so that linking it moves just the part's members. The linker takes every external
    /// definition, and a local one only if something that it takes refers to it.
    fn open<'c>(&self, context: &'c Context, unit: usize) -> Result<Module<'c>> {
        let (graph, summary) = (self.graph, &self.graph.units[unit].summary);
        let nodes = graph.nodes_of(unit);
        let mut module = context.open_bitcode(graph.units[unit].input.code)?;
        let is_owned = |node: Node| self.part.member(node).is_some_and(|member| member.is_owned);
        module.retain_used(|position| {
            summary.used.get(position).is_some_and(|symbol| is_owned(graph.resolved(nodes.start + symbol)))
        });
        for (list, entries) in StructorList::BOTH.into_iter().zip(&summary.structors) {
            module.retain_structors(list, |position| {
                plan::live_structor(graph, unit, &entries[position]).is_some_and(is_owned)
            });
        }
        module.remove_annotations();
        // Inputs compiled for thin and for full LTO differ in it. All get full LTO here.
        module.relax_flag("EnableSplitLTOUnit");

        let describes = |member: &Member| graph.symbol(member.node).is_code || member.is_owned;
        if !nodes.clone().filter_map(|node| self.part.member(node)).any(describes) {
            module.strip_debug_info();
        }
        for (node, global) in nodes.zip(module.globals()).filter(|(node, _)| graph.symbol(*node).is_defined) {
            self.prepare(node, global);
        }
        Ok(module)
    }

    fn prepare(&self, node: Node, global: Global) {
        // Resolution has chosen each symbol's definition already.
        global.leave_comdat();
        let (resolved, is_local) = (self.graph.resolved(node), self.graph.symbol(node).linkage.is_local());
        let member = self.part.member(node);
        if resolved != node
            && (member.is_some() || self.part.member(resolved).is_some() || self.graph.is_ready_made(resolved))
        {
            return global.replace_with_declaration();
        }
        let Some(member) = member else { return global.set_linkage(Linkage::Internal) };
        if member.never_changes {
            global.make_constant();
        }
        if is_local && member.role == Role::Private {
            return;
        }
        global.set_linkage(Linkage::External);
        if is_local {
            global.set_name(&self.promoted_name(node));
        }
        match member.role {
            Role::Declared => {
                global.remove_initializer();
                global.clear_metadata();
            }
            Role::Borrowed => global.clear_metadata(),
            _ => {}
        }
    }

    /// Gives each member its linkage, now that the merged module has one symbol of each name.
    fn apply_roles(&self, module: &Module) {
        let name_in_merge = |member: &Member| {
            let symbol = self.graph.symbol(member.node);
            if symbol.linkage.is_local() {
                (member.role != Role::Private).then(|| self.promoted_name(member.node))
            } else {
                (self.graph.resolved(member.node) == member.node).then(|| symbol.name.clone())
            }
        };
        let members: FxHashMap<_, _> =
            self.part.members.iter().filter_map(|member| Some((name_in_merge(member)?, member))).collect();
        for global in module.globals().into_iter().filter(|global| !global.linkage().is_local()) {
            let Some(member) = members.get(&global.name()) else { continue };
            global.set_linkage(match member.role {
                Role::Private => Linkage::Internal,
                Role::Exported(linkage) => linkage,
                Role::Shared | Role::Declared => Linkage::External,
                Role::Borrowed => Linkage::AvailableExternally,
            });
            if member.is_promoted {
                global.set_name(&self.promoted_name(member.node));
                global.set_visibility(Visibility::Hidden);
            } else if member.role != Role::Private {
                global.set_visibility(self.graph.symbol(member.node).visibility);
            }
        }
    }

    /// The host looks variables up by name, and in a cubin would find a local one as readily as the exported one.
    fn rename_namesakes(&self, module: &Module) {
        for variable in module.globals().into_iter().filter(|global| !global.is_code() && global.linkage().is_local()) {
            let name = variable.name();
            if self
                .graph
                .named(&name)
                .is_some_and(|node| self.graph.symbol(node).is_public || self.graph.is_ready_made(node))
            {
                variable.set_name(&[&name[..], b"__offlink_local"].concat());
            }
        }
    }

    /// Unique in the image, and an identifier that PTX accepts.
    fn promoted_name(&self, node: Node) -> Name {
        let own =
            self.graph.symbol(node).name.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' });
        let unit = self.graph.unit_of(node);
        own.chain(format!("__offlink{unit}_{}", node - self.graph.nodes_of(unit).start).bytes()).collect()
    }
}
