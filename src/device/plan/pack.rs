//! Packs atoms into parts. Small parts avoid OpenMPOpt's superlinear time; large ones compile shared code less often.

use super::apart::Apart;
use super::facts::Facts;
use super::reach::Reach;
use crate::cli::Partition;
use crate::device::abi::name_fields;
use crate::device::program::{Node, Program, UnitId};
use crate::ffi::llvm::GlobalKind;
use std::collections::{BTreeMap, BTreeSet};

/// Each part optimizes the runtime again, so fewer kernels than this cost more time.
const KERNELS_PER_PART: usize = 4;
/// Without a device runtime a part costs only a few milliseconds, and a small one is quick to compile again.
const KERNELS_PER_PLAIN_PART: usize = 2;
/// Short kernels share a part until it has about this many instructions, enough to outweigh the cost of starting it.
const LIGHT_PART: u64 = 1536;
/// Past this, OpenMPOpt costs more than compiling a large library again.
const MOST_KERNELS_PER_PART: usize = 48;
/// Compiling this many instructions takes about as long as a small kernel with its share of the runtime.
const KERNEL_WEIGHT: u64 = 400;
/// Less shared code than this is always copied.
const HEAVY: u64 = 4000;
/// How much work, in percent, the copies of shared code may add when a pool is cut into several parts.
const MOST_COPYING: u64 = 100;

/// Roots that will share a part.
#[derive(Default)]
struct Seed {
    roots: Vec<Node>,
    kernels: usize,
}

impl Seed {
    fn join<'a>(seeds: impl IntoIterator<Item = &'a Seed>) -> Seed {
        seeds.into_iter().fold(Seed::default(), |mut all, seed| {
            all.roots.extend(&seed.roots);
            all.kernels += seed.kernels;
            all
        })
    }
}

pub fn cost(facts: &Facts, kernels: usize, reached: impl IntoIterator<Item = Node>) -> u64 {
    kernels as u64 * KERNEL_WEIGHT + reached.into_iter().map(|node| facts.weight(node)).sum::<u64>()
}

/// The roots of each part. A root that is in no list belongs to the first part that reaches it.
pub fn pack(
    program: &Program,
    facts: &Facts,
    atoms: Vec<Vec<Node>>,
    apart: &Apart,
    partition: Partition,
) -> Vec<Vec<Node>> {
    let mut packer = Packer { program, facts, reach: Reach::new(program) };
    let seed = |roots: Vec<Node>| Seed { kernels: roots.iter().filter(|&&root| facts.is_kernel(root)).count(), roots };
    let (with_kernels, without): (Vec<_>, Vec<_>) = atoms.into_iter().map(seed).partition(|atom| atom.kernels > 0);
    // LLVM gives some shared memory one address in all of a part's kernels. That address lies above the most that any
    // of them reserves for functions compiled apart. So only kernels that reserve the same amount are grouped here.
    let mut by_reserve = BTreeMap::<_, Vec<Seed>>::new();
    for atom in with_kernels {
        by_reserve.entry(atom.roots.iter().filter_map(|root| apart.reserved.get(root)).max()).or_default().push(atom);
    }
    let files: Vec<_> = by_reserve.into_values().flat_map(|atoms| packer.by_file(atoms)).collect();
    let chunks = |atoms: &Vec<Seed>| {
        let per_part = if partition == Partition::Auto { packer.kernels_per_part(atoms) } else { 1 };
        even_pieces(atoms, atoms.iter().map(|atom| atom.kernels).sum::<usize>().div_ceil(per_part))
    };
    let mut seeds: Vec<_> = files.iter().flat_map(chunks).collect();
    let light = [packer.add_heavy_roots(&mut seeds, without), apart.variables.clone()].concat();
    if partition == Partition::Auto {
        seeds = packer.pools(seeds).iter().flat_map(|pool| packer.cut(pool)).collect();
    }
    let apart_roots: Vec<_> =
        apart.groups.iter().cloned().chain(apart.filled.iter().map(|&variable| vec![variable])).collect();
    let may_join = apart_roots.is_empty();
    let mut parts: Vec<_> = seeds.into_iter().map(|seed| seed.roots).chain(apart_roots).collect();
    match &mut parts[..] {
        [only] if may_join => only.extend(light),
        // What belongs to no kernel in particular gets a part of its own, so that edits to it disturb no other.
        _ => parts.push(BTreeSet::from_iter([packer.shared_variables(&parts), light].concat()).into_iter().collect()),
    }
    parts
}

/// Joins neighbours into at most `count` pieces with about as many kernels each.
fn even_pieces(seeds: &[Seed], count: usize) -> Vec<Seed> {
    let size = |seed: &Seed| seed.kernels.max(1);
    let total: usize = seeds.iter().map(size).sum();
    let mut pieces = BTreeMap::<usize, Vec<&Seed>>::new();
    let mut before = 0;
    for seed in seeds {
        pieces.entry((2 * before + size(seed)) * count / (2 * total)).or_default().push(seed);
        before += size(seed);
    }
    pieces.into_values().map(Seed::join).collect()
}

struct Packer<'a> {
    program: &'a Program,
    facts: &'a Facts<'a>,
    reach: Reach<'a>,
}

impl Packer<'_> {
    fn cost(&mut self, seed: &Seed) -> u64 {
        cost(self.facts, seed.kernels, self.facts.closure(&mut self.reach, seed.roots.iter().copied()))
    }

    /// How many kernels of one file, whose atoms these are, go into each part. The weight is rounded to a power of two,
    /// so that few edits change the answer.
    fn kernels_per_part(&mut self, atoms: &[Seed]) -> usize {
        let usual = if self.facts.kernel_support.is_empty() { KERNELS_PER_PLAIN_PART } else { KERNELS_PER_PART };
        let kernels: usize = atoms.iter().map(|atom| atom.kernels).sum();
        let weights = Vec::from_iter(atoms.iter().map(|atom| self.cost(atom) - atom.kernels as u64 * KERNEL_WEIGHT));
        let (mean, heaviest) = (weights.iter().sum::<u64>() / kernels as u64, weights.into_iter().max().unwrap_or(0));
        let light = (LIGHT_PART / mean.max(heaviest / 2).next_power_of_two()) as usize;
        // Each part reads all the symbols of its file, so a huge file gets larger parts.
        usual.max(light.min(MOST_KERNELS_PER_PART)).max(kernels.isqrt() / 4)
    }

    /// Groups atoms by input file. The groups are sorted by symbol name, so that parts do not follow the link line.
    fn by_file(&self, mut atoms: Vec<Seed>) -> Vec<Vec<Seed>> {
        let leader =
            |atom: &Seed| *atom.roots.iter().find(|&&root| self.facts.is_kernel(root)).unwrap_or(&atom.roots[0]);
        let mut files = BTreeMap::<UnitId, Vec<Seed>>::new();
        // A program may instantiate a template kernel that a library has too. The kernel counts for the last file that
        // defines it, so that the library's parts stay as they are.
        let place = |atom: &Seed| self.program.last_definition(leader(atom));
        if atoms.iter().any(|atom| place(atom) != leader(atom)) {
            atoms.sort_by_key(place);
        }
        for atom in atoms {
            files.entry(self.program.unit_of(place(&atom))).or_default().push(atom);
        }
        let mut files: Vec<_> = files.into_values().collect();
        files.sort_by_cached_key(|atoms| name_fields::stable(&self.program.symbol(leader(&atoms[0])).name));
        files
    }

    /// The variables that several parts reach and one must define.
    fn shared_variables(&mut self, parts: &[Vec<Node>]) -> Vec<Node> {
        let (program, facts) = (self.program, self.facts);
        let mut users = program.per_node(0usize);
        for roots in parts {
            facts.members(&mut self.reach, roots).into_iter().for_each(|node| users[node] += 1);
        }
        parts.iter().flatten().for_each(|&placed| users[placed] = 0);
        let needs_owner = |node: Node| {
            program.symbol(node).kind == GlobalKind::Variable
                && (!facts.is_shared_memory(node) || facts.of[node].is_used_apart)
                && (facts.of[node].is_exported || !facts.is_copyable(node))
        };
        program.nodes().filter(|&node| users[node] > 1 && needs_owner(node)).collect()
    }

    /// Takes the atoms without kernels: exported functions, variables and constructors. Those that no seed reaches
    /// become one more seed for each file, if together they are heavy. Returns the roots of the light ones.
    fn add_heavy_roots(&mut self, seeds: &mut Vec<Seed>, mut atoms: Vec<Seed>) -> Vec<Node> {
        self.facts.closure(&mut self.reach, seeds.iter().flat_map(|seed| seed.roots.iter().copied()));
        atoms.retain(|atom| atom.roots.len() > 1 || !self.reach.reached(atom.roots[0]));
        let mut light = Vec::new();
        for atoms in self.by_file(atoms) {
            let seed = Seed::join(&atoms);
            if self.cost(&seed) >= HEAVY { seeds.push(seed) } else { light.extend(seed.roots) }
        }
        light
    }

    /// Sorts the seeds into *pools*, whose seeds consist mostly of the same code. A seed joins the earlier pool with
    /// which it shares the most, if its shared code is heavy and at least half of its cost. Any other seed starts a
    /// pool.
    fn pools(&mut self, seeds: Vec<Seed>) -> Vec<Vec<Seed>> {
        let mut pools = Vec::<Vec<Seed>>::new();
        let mut first_pool = self.program.per_node(None);
        for seed in seeds {
            let reached = self.facts.closure(&mut self.reach, seed.roots.iter().copied());
            let mut shared = BTreeMap::<usize, u64>::new();
            for (pool, node) in reached.iter().filter_map(|&node| Some((first_pool[node]?, node))) {
                *shared.entry(pool).or_default() += self.facts.weight(node);
            }
            let whole = cost(self.facts, seed.kernels, reached.iter().copied());
            let is_worth_joining = shared.values().sum::<u64>() >= HEAVY.max(whole / 2);
            let best = shared.into_iter().max_by_key(|&(_, weight)| weight).filter(|_| is_worth_joining);
            let pool = best.map_or(pools.len(), |(pool, _)| pool);
            reached.into_iter().for_each(|node| _ = first_pool[node].get_or_insert(pool));
            pools.resize_with(pools.len().max(pool + 1), Vec::new);
            pools[pool].push(seed);
        }
        pools
    }

    /// Cuts a pool into as many pieces as the limit on copying allows.
    fn cut(&mut self, pool: &[Seed]) -> Vec<Seed> {
        let whole = Seed::join(pool);
        let budget = self.cost(&whole) * (100 + MOST_COPYING) / 100;
        let (mut fitting, mut too_many) = (whole.kernels.div_ceil(MOST_KERNELS_PER_PART).max(1), pool.len() + 1);
        while fitting + 1 < too_many {
            let count = fitting.midpoint(too_many);
            let total: u64 = even_pieces(pool, count).iter().map(|piece| self.cost(piece)).sum();
            if total <= budget { fitting = count } else { too_many = count }
        }
        even_pieces(pool, fitting)
    }
}
