//! Estimates how much of a GPU a kernel can keep busy, from its registers and shared memory.

use super::bottleneck::Bottleneck;
use super::kernel::Kernel;

/// For a kernel that does not bound its blocks.
const USUAL_BLOCK: u64 = 256;
const SIMDS: u64 = 4;

/// What the blocks on one NVIDIA SM, AMD compute unit or AMD work-group processor share.
pub struct Multiprocessor {
    wave_size: u64,
    waves_per_simd: u64,
    /// For one lane of a SIMD.
    registers: u64,
    register_granule: u64,
    /// For one SIMD, where they can run out.
    scalar_registers: Option<u64>,
    shared_kib: u64,
    shared_granule: u64,
    /// What the driver takes of each block's shared memory.
    reserved_shared: u64,
    /// Whether a kernel's own figure counts that already.
    is_reserve_counted: bool,
    /// The most that run at once.
    blocks: u64,
    /// The same for blocks of one wave. AMD's limit comes from its barriers, which such blocks do not need.
    single_wave_blocks: u64,
}

impl Multiprocessor {
    pub fn nvidia(sm: u8) -> Option<Multiprocessor> {
        let (warps, blocks, shared_kib) = match sm {
            50 | 53 | 60 | 62 => (64, 32, 64),
            52 | 61 | 70 | 72 => (64, 32, 96),
            75 => (32, 16, 64),
            80 => (64, 32, 164),
            86 => (48, 16, 100),
            87 => (48, 16, 164),
            89 | 120 | 121 => (48, 24, 100),
            90 | 100 | 103 => (64, 32, 228),
            101 | 110 => (48, 24, 228),
            _ => return None,
        };
        Some(Multiprocessor {
            wave_size: 32,
            waves_per_simd: warps / SIMDS,
            registers: 512,
            register_granule: 8,
            scalar_registers: None,
            shared_kib,
            shared_granule: if sm < 80 { 256 } else { 128 },
            reserved_shared: if sm < 80 { 0 } else { 1024 },
            is_reserve_counted: sm >= 90,
            blocks,
            single_wave_blocks: blocks,
        })
    }

    pub fn amd(processor: &str, wave_size: u64) -> Option<Multiprocessor> {
        let number = processor.strip_prefix("gfx")?;
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| number.starts_with(prefix));
        // Registers are counted for waves of 64.
        let (waves_per_simd, registers, granule, shared_kib) = match () {
            () if is(&["90a", "94", "9-4"]) => (8, 512, 8, 64),
            () if is(&["950"]) => (8, 512, 8, 160),
            () if is(&["8", "90", "9-generic"]) => (10, 256, 4, 64),
            () if is(&["101", "10-1"]) => (20, 512, 4, 128),
            () if is(&["1100", "1101", "1151", "120", "12-generic"]) => (16, 768, 12, 128),
            () if is(&["103", "10-3", "110", "115", "11-generic"]) => (16, 512, 8, 128),
            () if is(&["125"]) => (16, 512, 8, 320),
            () => return None,
        };
        let (is_rdna, halves) = (number.starts_with('1'), [64, 32].iter().position(|&size| size == wave_size)?);
        Some(Multiprocessor {
            wave_size,
            waves_per_simd,
            registers: registers << halves,
            register_granule: granule << halves,
            scalar_registers: (!is_rdna).then_some(800),
            shared_kib,
            shared_granule: 512,
            reserved_shared: 0,
            is_reserve_counted: false,
            blocks: if is_rdna { 32 } else { 16 },
            single_wave_blocks: SIMDS * waves_per_simd,
        })
    }

    /// Fills in the kernel's occupancy, and as its limit the resource that leaves room for the fewest blocks.
    pub fn describe(&self, kernel: &mut Kernel) {
        kernel.occupancy = self.occupancy(kernel);
        let without_registers = Kernel { registers: Some(0), scalar_registers: None, ..kernel.clone() };
        let without_either = Kernel { shared_memory: Some(0), ..without_registers.clone() };
        let lifts = |lighter| kernel.occupancy.is_some_and(|own| self.occupancy(lighter) > Some(own));
        let limits = [(&without_registers, Bottleneck::Registers), (&without_either, Bottleneck::SharedMemory)];
        kernel.limit = limits.into_iter().find_map(|(lighter, limit)| lifts(lighter).then_some(limit));
    }

    /// The percentage of wave slots that blocks of the kernel's largest size fill.
    fn occupancy(&self, kernel: &Kernel) -> Option<u64> {
        let fitting = |total: u64, each: u64, granule| total / each.max(1).div_ceil(granule).saturating_mul(granule);
        let by_scalars = self.scalar_registers.zip(kernel.scalar_registers).map(|(all, own)| fitting(all, own, 1));
        let waves_per_simd = fitting(self.registers, kernel.registers?, self.register_granule)
            .min(by_scalars.unwrap_or(u64::MAX))
            .min(self.waves_per_simd);

        let own = kernel.shared_memory?;
        let shared = if self.is_reserve_counted {
            own.max(self.reserved_shared)
        } else {
            own.saturating_add(self.reserved_shared)
        };
        let block_waves = kernel.max_threads.unwrap_or(USUAL_BLOCK).div_ceil(self.wave_size).max(1);
        let blocks = (SIMDS * waves_per_simd / block_waves)
            .min(fitting(self.shared_kib << 10, shared, self.shared_granule))
            .min(if block_waves == 1 { self.single_wave_blocks } else { self.blocks });
        Some(100 * blocks * block_waves / (SIMDS * self.waves_per_simd))
    }
}
