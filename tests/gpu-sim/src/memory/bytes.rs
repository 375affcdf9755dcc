//! Reading and writing the bytes of any kind of memory.

/// What memory holds before it is written. Eight of these make no valid address.
pub const GARBAGE: u8 = 0xA5;
pub const GARBAGE_WORD: u64 = u64::from_ne_bytes([GARBAGE; 8]);

/// Reads a little-endian value of 1, 2, 4 or 8 bytes.
#[inline]
pub fn read_value(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => u64::from_le_bytes(bytes.try_into().expect("the size of a PTX type")),
    }
}

/// Writes the low 1, 2, 4 or 8 bytes of `value`.
#[inline]
pub fn write_value(bytes: &mut [u8], value: u64) {
    let value = value.to_le_bytes();
    // Fixed lengths compile to single moves, where a variable one would call memcpy.
    match bytes.len() {
        1 => bytes.copy_from_slice(&value[..1]),
        2 => bytes.copy_from_slice(&value[..2]),
        4 => bytes.copy_from_slice(&value[..4]),
        _ => bytes.copy_from_slice(&value),
    }
}

/// Says where an access fell relative to the object nearest to it.
pub fn out_of_bounds(offset: i64, length: usize, object: &str, size: usize) -> anyhow::Error {
    anyhow::anyhow!("out-of-bounds access: {length} bytes at offset {offset} of {object}, which has {size} bytes")
}
