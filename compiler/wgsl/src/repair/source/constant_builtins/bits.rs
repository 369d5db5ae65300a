//! The functions of bit patterns that naga cannot evaluate.

use half::f16;
use naga::{Scalar, ScalarKind};

/// How a number is held in a field of bits.
#[derive(Clone, Copy)]
enum Encoding {
    Float,
    /// The field holds the number times `scale`.
    Integer {
        signed: bool,
        scale: f64,
    },
}

#[derive(Clone, Copy)]
struct Field {
    bits: usize,
    encoding: Encoding,
}

/// `None` unless `count` of the one kind have as many bits as the numbers of the other.
pub fn cast(numbers: &[f64], from: Scalar, to: Scalar, count: usize) -> Option<Vec<f64>> {
    let (source, target) = (Field::of(from)?, Field::of(to)?);
    (source.bits * numbers.len() == target.bits * count).then(|| target.unpack(source.pack(numbers), count))
}

/// `pack…` and `unpack…`. A result that is not finite means that there is none.
pub fn repack(name: &str, numbers: &[f64]) -> Vec<f64> {
    let (count, bits) = if name.contains("4x") { (4, 8) } else { (2, 16) };
    let integer = |signed, scale: u32| Encoding::Integer { signed, scale: scale.into() };
    let (encoding, least) = match name {
        _ if name.ends_with("snorm") => (integer(true, (1 << (bits - 1)) - 1), Some(-1.0)),
        _ if name.ends_with("unorm") => (integer(false, (1 << bits) - 1), Some(0.0)),
        _ if name.ends_with("float") => (Encoding::Float, None),
        _ => (integer(name.contains("I8"), 1), None),
    };
    let field = Field { bits, encoding };
    let limit = |&x: &f64| match least {
        Some(least) => x.clamp(least, 1.0),
        None if name.ends_with("Clamp") => field.clamp(x),
        None => x,
    };
    if name.starts_with("unpack") {
        return field.unpack(numbers[0] as u128, count).iter().map(limit).collect();
    }
    let limited: Vec<_> = numbers.iter().map(limit).collect();
    let fits = limited.iter().all(|&x| !name.ends_with("float") || field.clamp(x) == x);
    vec![if fits { field.pack(&limited) as f64 } else { f64::NAN }]
}

impl Field {
    fn of(scalar: Scalar) -> Option<Self> {
        let encoding = match scalar {
            Scalar::F16 | Scalar::F32 => Encoding::Float,
            Scalar::I32 | Scalar::U32 => Encoding::Integer { signed: scalar.kind == ScalarKind::Sint, scale: 1.0 },
            _ => return None,
        };
        Some(Self { bits: 8 * usize::from(scalar.width), encoding })
    }

    fn clamp(self, x: f64) -> f64 {
        let span = (1_u64 << self.bits) as f64;
        match self.encoding {
            Encoding::Float => x.clamp(f16::MIN.into(), f16::MAX.into()),
            Encoding::Integer { signed: true, .. } => x.clamp(-span / 2.0, span / 2.0 - 1.0),
            Encoding::Integer { signed: false, .. } => x.clamp(0.0, span - 1.0),
        }
    }

    /// The first number goes in the lowest bits.
    fn pack(self, numbers: &[f64]) -> u128 {
        let encode = |x: f64| match self.encoding {
            Encoding::Float if self.bits == 16 => f16::from_f64(x).to_bits().into(),
            Encoding::Float => (x as f32).to_bits(),
            Encoding::Integer { scale, .. } => (0.5 + scale * x).floor() as i64 as u32 & self.mask(),
        };
        numbers.iter().rev().fold(0, |packed, &x| packed << self.bits | u128::from(encode(x)))
    }

    fn unpack(self, packed: u128, count: usize) -> Vec<f64> {
        let spare = 32 - self.bits;
        let decode = |field: u32| match self.encoding {
            Encoding::Float if self.bits == 16 => f16::from_bits(field as u16).into(),
            Encoding::Float => f32::from_bits(field).into(),
            Encoding::Integer { signed: true, scale } => f64::from((field << spare) as i32 >> spare) / scale,
            Encoding::Integer { signed: false, scale } => f64::from(field) / scale,
        };
        (0..count).map(|at| decode((packed >> (at * self.bits)) as u32 & self.mask())).collect()
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}
