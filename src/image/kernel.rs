//! What an image tells of its kernels.

use super::bottleneck::Bottleneck;
use super::launch::ExecutionMode;
use super::name::kernel_name;
use serde::Serialize;

#[derive(Default)]
pub struct Contents {
    /// Such as `sm_80` or `gfx90a:xnack+`. None for a CPU.
    pub arch: Option<String>,
    /// The tool that generated the code.
    pub producer: Option<String>,
    /// In the order of their names.
    pub kernels: Vec<Kernel>,
}

/// A figure that the image does not hold is `None`, and is left out of JSON.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    pub symbol: String,
    /// As the source spells it; for OpenMP, the function and the line.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<ExecutionMode>,
    /// For each thread. On amdgcn, the vector registers, with those for accumulation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scalar_registers: Option<u64>,
    /// In the kernel's own body: spilled registers on amdgcn, spill and refill instructions on NVIDIA.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spills: Option<u64>,
    /// Bytes for each thread. With `dynamic_stack`, a lower bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch: Option<u64>,
    /// Recursion, a call through a pointer or `alloca` leaves the stack without a known bound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dynamic_stack: bool,
    /// Bytes for each block, without what a launch adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_memory: Option<u64>,
    /// Bytes, with the functions that it calls or takes the address of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_size: Option<u64>,
    /// How many of those functions there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callees: Option<u64>,
    /// Whether the OpenMP runtime is among them.
    #[serde(skip)]
    pub(super) calls_runtime: bool,
    /// The largest block that it may be launched with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_threads: Option<u64>,
    /// The estimated percentage of the device's wave slots that it can fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occupancy: Option<u64>,
    /// What most holds it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Bottleneck>,
    /// What is most likely to help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<&'static str>,
}

impl Kernel {
    /// A kernel without figures.
    pub fn named(symbol: &[u8]) -> Kernel {
        Kernel { symbol: String::from_utf8_lossy(symbol).into_owned(), name: kernel_name(symbol), ..Kernel::default() }
    }

    /// Settles `limit` and `advice`, once all figures are known. Until then, `limit` is the resource that keeps more
    /// blocks from running at once.
    pub(super) fn find_bottleneck(&mut self) {
        // A callee's registers count as the kernel's, and some more are set aside for the call.
        let calls_cost = self.scratch > Some(0) || self.limit == Some(Bottleneck::Registers);
        let found = [
            (self.calls_runtime, Bottleneck::RuntimeCalls),
            (self.mode == Some(ExecutionMode::Generic), Bottleneck::GenericMode),
            // AMD's scalar registers spill into vector registers, which costs little.
            (self.spills > Some(0) && self.scratch != Some(0), Bottleneck::Spills),
            (self.callees > Some(0) && (calls_cost || self.dynamic_stack), Bottleneck::Calls),
        ];
        self.limit = found.into_iter().find_map(|(holds, limit)| holds.then_some(limit)).or(self.limit);
        self.advice = self.limit.map(Bottleneck::advice);
    }
}

/// By name, with line 9 before line 10. Symbols hold inode numbers, which differ between checkouts, so they only order
/// kernels of one name.
pub fn sorted(mut kernels: Vec<Kernel>) -> Vec<Kernel> {
    kernels.sort_by_cached_key(|kernel| {
        let stem = kernel.name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem.to_owned(), kernel.name.len(), kernel.name.clone(), kernel.symbol.clone())
    });
    kernels
}
