//! Makes an operation on all lanes out of a closure for one. The closure's types give those of the operands.

use std::ops::Range;

use crate::alu::float::Format;
use crate::amdgcn::wave::Lanes;
use crate::ptx::{Kind, Type};

/// The type that ends an instruction's name: `b32`, `i16` and their like.
pub fn type_named(name: &str) -> Option<Type> {
    Type::named(&name.replace('i', "s")).filter(|_| !name.starts_with('s'))
}

pub trait Number: Copy + 'static {
    const TYPE: Type;
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: $kind:ident $bits:literal, $of:expr, $to:expr;)*) => {$(
        impl Number for $ty {
            const TYPE: Type = Type { kind: Kind::$kind, bits: $bits };
            #[inline(always)]
            fn of(bits: u64) -> Self {
                $of(bits)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

/// A 16-bit float, held as a double and rounded when it becomes a result.
#[derive(Clone, Copy)]
pub struct Half(pub f64);

/// A sum of 32-bit numbers. Bit 32 is the carry or the borrow.
#[derive(Clone, Copy)]
pub struct Carried(pub i64);

numbers! {
    bool: Predicate 1, |bits| bits & 1 == 1, u64::from;
    u16: Unsigned 16, |bits| bits as u16, u64::from;
    u32: Unsigned 32, |bits| bits as u32, u64::from;
    u64: Unsigned 64, u64::from, u64::from;
    i16: Signed 16, |bits| bits as i16, |value| u64::from(value as u16);
    i32: Signed 32, |bits| bits as i32, |value| u64::from(value as u32);
    i64: Signed 64, u64::cast_signed, i64::cast_unsigned;
    Carried: Unsigned 32, |bits| Carried(bits as i64), |Carried(sum)| sum as u64;
    Half: Float 16, |bits| Half(Format::nearest(Type::F16).read(bits)),
        |Half(value)| Format::nearest(Type::F16).write(value);
    f32: Float 32, |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64: Float 64, f64::from_bits, f64::to_bits;
}

/// Floats of every width are computed as doubles. For the basic operations, rounding twice is harmless.
pub trait Float: Number {
    const LEAST_NORMAL: f64;
    fn get(self) -> f64;
    fn new(value: f64) -> Self;
    fn fused(self, b: Self, c: Self) -> Self {
        Self::new(self.get().mul_add(b.get(), c.get()))
    }
}

impl Float for Half {
    const LEAST_NORMAL: f64 = 1.0 / 16384.0;
    fn get(self) -> f64 {
        self.0
    }
    fn new(value: f64) -> Self {
        Self(value)
    }
}

impl Float for f32 {
    const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
    fn get(self) -> f64 {
        self.into()
    }
    fn new(value: f64) -> Self {
        value as f32
    }
    fn fused(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

impl Float for f64 {
    const LEAST_NORMAL: f64 = f64::MIN_POSITIVE;
    fn get(self) -> f64 {
        self
    }
    fn new(value: f64) -> Self {
        value
    }
}

type Apply = Box<dyn Fn(&[Lanes; 3], Range<usize>, &mut Lanes) + Send>;

/// It is also applied to lanes that are off, so it must take any bits without a panic.
pub struct Operation {
    pub sources: Vec<Type>,
    pub result: Type,
    pub apply: Apply,
}

pub fn ternary<A: Number, B: Number, C: Number, R: Number>(f: impl Fn(A, B, C) -> R + Send + 'static) -> Operation {
    let apply = move |[a, b, c]: &[Lanes; 3], span: Range<usize>, results: &mut Lanes| {
        for lane in span.start..span.end.min(results.len()) {
            results[lane] = f(A::of(a[lane]), B::of(b[lane]), C::of(c[lane])).bits();
        }
    };
    Operation { sources: vec![A::TYPE, B::TYPE, C::TYPE], result: R::TYPE, apply: Box::new(apply) }
}

pub fn binary<A: Number, B: Number, R: Number>(f: impl Fn(A, B) -> R + Send + 'static) -> Operation {
    Operation { sources: vec![A::TYPE, B::TYPE], ..ternary(move |a, b, _: u64| f(a, b)) }
}

pub fn unary<A: Number, R: Number>(f: impl Fn(A) -> R + Send + 'static) -> Operation {
    Operation { sources: vec![A::TYPE], ..ternary(move |a, _: u64, _: u64| f(a)) }
}
