//! Empty bitcode files that take the place of the runtime while clang compiles a cubin.
//!
//! Without `-foffload-lto`, clang insists on linking a runtime file into each NVIDIA object. A real one would give
//! each object its own copy of the runtime's variables. With an empty one, the calls are left for the device link.

use crate::session::write_whole;
use std::io::{self, Write};
use std::path::Path;

/// clang warns unless the file has its own data layout.
const LAYOUT_19: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";
const LAYOUT_22: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
/// clang 19 looks for one file for each GPU.
const GPUS_19: &str = "35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a";

/// Fills a folder for `--libomptarget-nvptx-bc-path` or `LIBRARY_PATH`.
pub fn write_empty_runtimes(folder: &Path) -> io::Result<()> {
    let for_19 = GPUS_19.split(' ').map(|gpu| (format!("-sm_{gpu}"), LAYOUT_19));
    for (suffix, layout) in for_19.chain([(String::new(), LAYOUT_22)]) {
        let (file, module) = (folder.join(format!("libomptarget-nvptx{suffix}.bc")), empty_module(layout));
        if std::fs::read(&file).ok().as_ref() != Some(&module) {
            write_whole(&file, |file| file.write_all(&module))?;
        }
    }
    Ok(())
}

/// A module block with one unabbreviated record, in LLVM's bitstream format.
fn empty_module(layout: &str) -> Vec<u8> {
    const ENTER_BLOCK: u32 = 1;
    const MODULE_BLOCK: u32 = 8;
    const ID_BITS: u32 = 2;
    const RECORD: u32 = 3;
    const DATA_LAYOUT: u32 = 3;
    let field = |value: u32, width: u32| (0..width).map(move |bit| value >> bit & 1);
    // Two pieces of five bits, the first marked as continued.
    let number = |value: u32| field(value & 31 | 32 | value >> 5 << 6, 12);
    let numbers = [DATA_LAYOUT, layout.len() as u32].into_iter().chain(layout.bytes().map(u32::from));
    let end_of_block = field(0, ID_BITS);
    let bits: Vec<_> = field(RECORD, ID_BITS).chain(numbers.flat_map(number)).chain(end_of_block).collect();
    let body = bits.chunks(32).map(|word| word.iter().rev().fold(0, |word, bit| word << 1 | bit));
    let head = [u32::from_le_bytes(*b"BC\xc0\xde"), ENTER_BLOCK | MODULE_BLOCK << 2 | ID_BITS << 10, body.len() as u32];
    head.into_iter().chain(body).flat_map(u32::to_le_bytes).collect()
}
