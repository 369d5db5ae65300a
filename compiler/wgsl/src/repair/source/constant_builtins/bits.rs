//! The functions of bit patterns that naga cannot evaluate. `None` means arguments that WGSL does not allow.

use crate::repair::source::oracle::{Scalar, Shape, Type, Value};
use half::f16;

#[rustfmt::skip]
pub const NAMES: [&str; 17] = [
    "bitcast",
    "pack4x8snorm", "pack4x8unorm", "pack2x16snorm", "pack2x16unorm", "pack2x16float",
    "unpack4x8snorm", "unpack4x8unorm", "unpack2x16snorm", "unpack2x16unorm", "unpack2x16float",
    "pack4xI8", "pack4xU8", "pack4xI8Clamp", "pack4xU8Clamp", "unpack4xI8", "unpack4xU8",
];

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

pub fn cast(from: &Value, to: Type) -> Option<Value> {
    let scalar = match from.ty.scalar {
        // Only `bitcast<u32>` takes an abstract integer that is too large for `i32`.
        Scalar::AbstractInt if to.scalar == Scalar::U32 && from.components.iter().all(|&x| x >= 0.0) => Scalar::U32,
        _ => from.ty.concrete().scalar,
    };
    let (source, target) = (Field::of(scalar), Field::of(to.scalar));
    let count = match (from.ty.shape, to.shape) {
        (Shape::Matrix { .. }, _) | (_, Shape::Matrix { .. }) => return None,
        (_, Shape::Scalar) => 1,
        (_, Shape::Vector(size)) => size,
    };
    let fits = from.components.iter().all(|&x| source.clamp(x) == x);
    (fits && source.bits * from.components.len() == target.bits * count)
        .then(|| Value { ty: to, components: target.unpack(source.pack(&from.components), count) })
}

/// `pack…` and `unpack…`.
pub fn repack(name: &str, argument: &Value) -> Option<Value> {
    let (count, bits) = if name.contains("4x") { (4, 8) } else { (2, 16) };
    let integer = |signed, scale: u32| Encoding::Integer { signed, scale: scale.into() };
    let (scalar, encoding, least) = match name {
        _ if name.ends_with("snorm") => (Scalar::F32, integer(true, (1 << (bits - 1)) - 1), Some(-1.0)),
        _ if name.ends_with("unorm") => (Scalar::F32, integer(false, (1 << bits) - 1), Some(0.0)),
        _ if name.ends_with("float") => (Scalar::F32, Encoding::Float, None),
        _ if name.contains("I8") => (Scalar::I32, integer(true, 1), None),
        _ => (Scalar::U32, integer(false, 1), None),
    };
    let field = Field { bits, encoding };
    let limit = |&x: &f64| match least {
        Some(least) => x.clamp(least, 1.0),
        None if name.ends_with("Clamp") => field.clamp(x),
        None => x,
    };
    let (word, vector) =
        (Type { scalar: Scalar::U32, shape: Shape::Scalar }, Type { scalar, shape: Shape::Vector(count) });
    if name.starts_with("unpack") {
        let components = field.unpack(argument.components[0] as u128, count).iter().map(limit).collect();
        argument.ty.converts_to(word).then_some(Value { ty: vector, components })
    } else {
        let limited: Vec<_> = argument.components.iter().map(limit).collect();
        let finite = limited.iter().all(|&x| !name.ends_with("float") || field.clamp(x) == x);
        (finite && argument.ty.converts_to(vector))
            .then(|| Value { ty: word, components: vec![field.pack(&limited) as f64] })
    }
}

impl Field {
    fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F16 => Self { bits: 16, encoding: Encoding::Float },
            Scalar::F32 | Scalar::AbstractFloat => Self { bits: 32, encoding: Encoding::Float },
            _ => Self { bits: 32, encoding: Encoding::Integer { signed: scalar != Scalar::U32, scale: 1.0 } },
        }
    }

    fn clamp(self, x: f64) -> f64 {
        let span = (1_u64 << self.bits) as f64;
        match self.encoding {
            Encoding::Float if self.bits == 16 => x.clamp(f16::MIN.into(), f16::MAX.into()),
            Encoding::Float => x.clamp(f32::MIN.into(), f32::MAX.into()),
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
