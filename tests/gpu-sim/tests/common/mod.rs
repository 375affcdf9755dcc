//! Runs small kernels that a test gives as PTX text.
#![allow(dead_code, reason = "each test file uses only some helpers")]

use anyhow::{Context, Result};
use gpu_sim::load::PtxFile;
use gpu_sim::{Device, Launch, ModuleId};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
pub fn seeded() -> Config {
    let config = Config::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    Config { rng_seed, failure_persistence: None, ..config }
}

/// A kernel whose body starts on its second line. It gets registers and these values: `%buffer`, the address of a
/// zeroed array with one u64 for each thread of a block; `%mine`, the address of this thread's; `%t`, its number.
pub fn kernel(name: &str, body: &str) -> String {
    format!(
        ".visible .entry {name}(.param .u64 buffer) {{ .reg .pred %p<4>; .reg .b32 %r<8>, %t; \
         .reg .b64 %rd<8>, %buffer, %mine; ld.param.u64 %buffer, [buffer]; mov.u32 %t, %tid.x; \
         mad.wide.u32 %mine, %t, 8, %buffer;\n{body}\n}}\n"
    )
}

pub struct Gpu {
    pub device: Device,
    pub module: ModuleId,
}

impl Gpu {
    /// The files are named 0.ptx, 1.ptx and so on.
    pub fn load(seed: u64, texts: &[&str]) -> Result<Self> {
        let file = |(index, text): (usize, &&str)| PtxFile { name: format!("{index}.ptx"), text: text.to_string() };
        let mut device = Device::new(seed);
        let module = device.load_ptx(&texts.iter().enumerate().map(file).collect::<Vec<_>>())?;
        Ok(Self { device, module })
    }

    /// Returns the contents of `%buffer`.
    pub fn run(&mut self, name: &str, blocks: u32, threads: u32) -> Result<Vec<u64>> {
        let size = 8 * threads as usize;
        let buffer = self.device.allocate(size).context("no memory")?;
        self.device.memory(buffer, size)?.fill(0);
        let kernel = self.device.kernel(self.module, name).context("no such kernel")?;
        let arguments = &buffer.to_le_bytes();
        let launch = Launch { grid: [blocks, 1, 1], block: [threads, 1, 1], dynamic_shared_size: 16, arguments };
        self.device.launch(kernel, &launch)?;
        Ok(self.device.memory(buffer, size)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}

/// Runs `body` as kernel `k` in one block.
pub fn run(threads: u32, body: &str) -> Result<Vec<u64>> {
    Gpu::load(0, &[&kernel("k", body)])?.run("k", 1, threads)
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, expected: &[&str]) {
    let message = format!("{:#}", outcome.err().expect("an error"));
    assert_mentions(&message, expected);
}

#[track_caller]
pub fn assert_mentions(text: &str, expected: &[&str]) {
    for words in expected {
        assert!(text.contains(words), "{words:?} is not in {text:?}");
    }
}
