//! NVIDIA's fat binary: a header, then each image behind a header of its own.

use anyhow::{Context, Result, ensure};

use super::cubin::elf_size;
use crate::memory::read_value;

pub const FAT_BINARY_HEADER_SIZE: usize = 16;

fn field(bytes: &[u8], start: usize, length: usize) -> Result<usize> {
    let field = bytes.get(start..start + length).context("the fat binary is cut short")?;
    Ok(read_value(field) as usize)
}

pub fn fat_binary_size(header: &[u8]) -> Result<usize> {
    ensure!(field(header, 0, 4)? == 0xBA55_ED50, "the image is not a fat binary");
    Ok(FAT_BINARY_HEADER_SIZE.saturating_add(field(header, 8, 8)?))
}

pub fn cubin_for_sm_80(fat_binary: &[u8]) -> Result<&[u8]> {
    const CUBIN: usize = 2;
    let mut rest = &fat_binary[FAT_BINARY_HEADER_SIZE..];
    loop {
        ensure!(!rest.is_empty(), "the fat binary holds no cubin for sm_80");
        let (kind, header_size, size) = (field(rest, 0, 2)?, field(rest, 4, 4)?, field(rest, 8, 8)?);
        let split = rest.get(header_size.max(1)..).and_then(|body| body.split_at_checked(size));
        let (image, later) = split.context("an image lies past the end of the fat binary")?;
        if kind == CUBIN && field(rest, 28, 4)? == 80 {
            // The size includes padding.
            return image.get(..elf_size(image)?).context("the cubin is cut short");
        }
        rest = later;
    }
}
