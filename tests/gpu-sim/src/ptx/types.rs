//! PTX's scalar types and literals. AMD's instructions use these types too.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u8,
}

impl Type {
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);
    pub const F16: Self = Self { kind: Kind::Float, bits: 16 };
    pub const F32: Self = Self { kind: Kind::Float, bits: 32 };
    pub const F64: Self = Self { kind: Kind::Float, bits: 64 };
    pub const PREDICATE: Self = Self { kind: Kind::Predicate, bits: 1 };

    pub const fn unsigned(bits: u8) -> Self {
        Self { kind: Kind::Unsigned, bits }
    }

    pub fn integer_of(bits: u8, is_signed: bool) -> Self {
        Self { kind: if is_signed { Kind::Signed } else { Kind::Unsigned }, bits }
    }

    pub fn named(name: &str) -> Option<Self> {
        match name {
            "pred" => return Some(Self::PREDICATE),
            "bf16" => return Some(Self { kind: Kind::BrainFloat, bits: 16 }),
            "f8" => return None,
            _ => {}
        }
        let (letter, bits) = name.split_at_checked(1)?;
        let kind = match letter {
            "b" => Kind::Bits,
            "u" => Kind::Unsigned,
            "s" => Kind::Signed,
            "f" => Kind::Float,
            _ => return None,
        };
        bits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| Self { kind, bits })
    }

    pub fn bytes(self) -> usize {
        usize::from(self.bits).div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BrainFloat)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    /// Clears the bits above this type's width.
    #[inline]
    pub fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> (64 - self.bits))
    }

    /// Widens the low bits to 64, by sign or by zeros as the type asks.
    #[inline]
    pub fn extend(self, value: u64) -> u64 {
        let unused = 64 - self.bits;
        if self.is_signed() { ((value << unused) as i64 >> unused) as u64 } else { self.truncate(value) }
    }

    /// The integer that the low bits stand for.
    #[inline]
    pub fn integer(self, value: u64) -> i128 {
        if self.is_signed() { (self.extend(value) as i64).into() } else { self.truncate(value).into() }
    }

    /// The bits of the integer in this type's range that is nearest to `value`.
    pub fn saturate(self, value: i128) -> u64 {
        let (least, count) = (if self.is_signed() { -(1 << (self.bits - 1)) } else { 0 }, 1i128 << self.bits);
        value.clamp(least, least + count - 1) as u64
    }
}

/// Floats are held as their bits, which keeps NaN payloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Literal {
    pub fn parse(text: &str) -> Option<Self> {
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let text = text.strip_suffix('U').unwrap_or(text);
        match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => hex(digits).map(Self::Integer),
            Some(("0b" | "0B", digits)) => u64::from_str_radix(digits, 2).ok().map(Self::Integer),
            Some(("0f" | "0F", digits)) => hex(digits)?.try_into().ok().map(Self::Single),
            Some(("0d" | "0D", digits)) => hex(digits).map(Self::Double),
            _ if text.contains('.') => text.parse().ok().map(f64::to_bits).map(Self::Double),
            _ => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok().map(Self::Integer),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(value.wrapping_neg()),
            Self::Single(bits) => Self::Single(bits ^ (1 << 31)),
            Self::Double(bits) => Self::Double(bits ^ (1 << 63)),
        }
    }

    /// The register contents for this literal where a value of type `ty` is expected.
    pub fn bits(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Integer(value), Type::PREDICATE) => (value != 0).into(),
            (Self::Single(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Double(bits), Type::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Integer(bits) | Self::Double(bits), _) => bits,
        }
    }
}
