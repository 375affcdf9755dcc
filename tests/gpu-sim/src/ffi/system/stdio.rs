//! C's formatting and standard output, so that a kernel prints what the host would, and in order with it.

use std::ffi::{CString, c_int, c_ulonglong};
use std::ptr;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub fn print(bytes: &[u8]) {
    // SAFETY: the pointer and length are a slice's, and libc initializes `stdout` before any library is loaded.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) };
}

pub fn flush() {
    // SAFETY: a null stream asks for all of them.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// Ends the process without its exit handlers, which would call back into the driver.
pub fn exit_now(status: c_int) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

/// One `%` directive of a format. A negative precision means none.
pub struct Conversion<'a> {
    pub flags: &'a [u8],
    pub width: c_int,
    pub precision: c_int,
    pub letter: u8,
}

pub enum Value {
    Integer(u64),
    Float(f64),
    Character(u8),
    Pointer(u64),
    String(Vec<u8>),
}

impl Conversion<'_> {
    pub fn format(&self, value: Value) -> Vec<u8> {
        let one_of = |letters: &[u8]| if letters.contains(&self.letter) { self.letter } else { letters[0] };
        let ending = match value {
            Value::Integer(_) => vec![b'l', b'l', one_of(b"diuoxX")],
            Value::Float(_) => vec![one_of(b"fFeEgGaA")],
            Value::Character(_) => vec![b'c'],
            Value::Pointer(_) => vec![b'p'],
            Value::String(_) => vec![b's'],
        };
        let flags: Vec<u8> = self.flags.iter().copied().filter(|flag| b"-+ #0".contains(flag)).collect();
        let format = CString::new([b"%", &flags[..], b"*.*", &ending].concat()).expect("no NUL in a directive");
        let string = if let Value::String(bytes) = &value { [&bytes[..], &[0]].concat() } else { Vec::new() };

        let write = |buffer: &mut [u8]| {
            let (start, size, format) = (buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr());
            let (width, precision) = (self.width, self.precision);
            // SAFETY: the format is one directive, which takes two ints and then the type that each arm passes.
            // The string ends in a NUL, and snprintf writes at most `size` bytes.
            let length = unsafe {
                match value {
                    Value::Integer(bits) => libc::snprintf(start, size, format, width, precision, bits as c_ulonglong),
                    Value::Float(float) => libc::snprintf(start, size, format, width, precision, float),
                    Value::Character(byte) => libc::snprintf(start, size, format, width, precision, c_int::from(byte)),
                    Value::Pointer(address) => libc::snprintf(start, size, format, width, precision, address as usize),
                    Value::String(_) => libc::snprintf(start, size, format, width, precision, string.as_ptr()),
                }
            };
            usize::try_from(length).unwrap_or(0)
        };
        let mut text = vec![0; write(&mut []) + 1];
        let length = write(&mut text);
        text.truncate(length);
        text
    }
}
