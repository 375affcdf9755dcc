//! What most holds a kernel back, and what to try against it.

use serde::Serialize;
use std::fmt;

/// In the order in which they are looked for, the costliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bottleneck {
    /// The OpenMP runtime is called, not inlined.
    RuntimeCalls,
    GenericMode,
    Spills,
    Calls,
    SharedMemory,
    Registers,
}

impl Bottleneck {
    pub fn advice(self) -> &'static str {
        match self {
            Bottleneck::RuntimeCalls => {
                "compile and link at -O2, for NVIDIA with -foffload-lto, so that the OpenMP runtime is inlined"
            }
            Bottleneck::GenericMode => {
                "link with -Rpass-analysis=openmp-opt, which names what keeps the kernel from SPMD"
            }
            Bottleneck::Spills => {
                "lower its thread_limit or launch bounds, so that each thread may have more registers"
            }
            Bottleneck::Calls => "link with -Wl,--device-inline=all",
            Bottleneck::SharedMemory => {
                "use larger blocks or smaller shared arrays; -Rpass=openmp-opt names the variables that were moved there"
            }
            Bottleneck::Registers => "cap them with launch bounds that ask for more blocks, or try -Wl,--opt-level=Os",
        }
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Bottleneck::RuntimeCalls => "runtime",
            Bottleneck::GenericMode => "generic",
            Bottleneck::Spills => "spills",
            Bottleneck::Calls => "calls",
            Bottleneck::SharedMemory => "shared",
            Bottleneck::Registers => "registers",
        })
    }
}
