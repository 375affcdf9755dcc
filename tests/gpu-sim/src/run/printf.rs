//! `vprintf`: a format, and a buffer that holds the arguments with their natural alignment.

use anyhow::{Result, ensure};

use super::view::{Place, View};
use crate::ffi::system::stdio::{Conversion, Value};
use crate::memory::read_value;
use crate::ptx::Type;

/// A wider field most likely comes from an argument that was never set.
const MAX_WIDTH: u32 = 1 << 20;

/// Returns the number of arguments used, as CUDA's does.
pub fn print(view: &mut View, format: u64, packed: u64, output: &mut Vec<u8>) -> Result<u64> {
    let format = view.string(format, usize::MAX)?;
    let mut printer = Printer { rest: &format, view, next_argument: packed, used: 0 };
    loop {
        output.extend(printer.take_while(|byte| byte != b'%'));
        let start = printer.rest;
        if !printer.eat(b'%') {
            return Ok(printer.used);
        }
        match printer.conversion()? {
            Some(text) => output.extend(text),
            None => output.extend(&start[..start.len() - printer.rest.len()]),
        }
    }
}

struct Printer<'p, 'v, 'a> {
    rest: &'p [u8],
    view: &'p mut View<'v, 'a>,
    next_argument: u64,
    used: u64,
}

impl<'p> Printer<'p, '_, '_> {
    /// The text for what follows a `%`, or `None` if that is no conversion.
    fn conversion(&mut self) -> Result<Option<Vec<u8>>> {
        let flags = self.take_while(|byte| b"-+ #0".contains(&byte));
        let width = self.number()?;
        let precision = if self.eat(b'.') { self.number()? } else { -1 };
        let bits = match self.take_while(|byte| b"hljzt".contains(&byte)) {
            b"hh" => 8,
            b"h" => 16,
            b"" => 32,
            _ => 64,
        };
        let Some(&letter) = self.rest.split_off_first() else { return Ok(None) };
        let value = match letter {
            b'%' => return Ok(Some(vec![b'%'])),
            b'd' | b'i' => Value::Integer(self.argument(Type::integer_of(bits, true))?),
            b'u' | b'o' | b'x' | b'X' => Value::Integer(self.argument(Type::unsigned(bits))?),
            b'c' => Value::Character(self.argument(Type::U32)? as u8),
            b'p' => Value::Pointer(self.argument(Type::U64)?),
            b's' => Value::String(match self.argument(Type::U64)? {
                0 => b"(null)".into(),
                address => self.view.string(address, usize::try_from(precision).unwrap_or(usize::MAX))?,
            }),
            _ if b"fFeEgGaA".contains(&letter) => Value::Float(f64::from_bits(self.argument(Type::F64)?)),
            _ => return Ok(None),
        };
        Ok(Some(Conversion { flags, width, precision, letter }.format(value)))
    }

    /// A width or a precision: digits, `*`, or nothing for 0.
    fn number(&mut self) -> Result<i32> {
        let number = if self.eat(b'*') {
            self.argument(Type::U32)? as i32
        } else {
            let digits = self.take_while(|byte| byte.is_ascii_digit()).iter();
            digits.fold(0i32, |number, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
        };
        ensure!(number.unsigned_abs() <= MAX_WIDTH, "printf with a width or precision of {number}");
        Ok(number)
    }

    fn argument(&mut self, ty: Type) -> Result<u64> {
        // Narrower integers were promoted to int.
        let size = ty.bytes().max(4) as u64;
        let address = self.next_argument.wrapping_add(size - 1) & !(size - 1);
        self.next_argument = address.wrapping_add(size);
        self.used += 1;
        Ok(ty.extend(read_value(self.view.read(Place::generic(address), size as usize)?)))
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'p [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| wanted(byte)).count());
        taken
    }
}
