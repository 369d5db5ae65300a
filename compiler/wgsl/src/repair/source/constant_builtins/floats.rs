//! The functions of real numbers that naga cannot evaluate. `None` means arguments that WGSL does not allow.

use crate::repair::source::oracle::{Scalar, Shape, Type, Value};

pub const NAMES: [&str; 8] =
    ["mix", "smoothstep", "ldexp", "quantizeToF16", "transpose", "determinant", "frexp", "modf"];

pub fn evaluate(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("mix", [from, to, share]) if from.ty.shape == to.ty.shape => {
            let ty = Type { scalar: common_float(arguments)?, ..from.ty };
            componentwise(ty, [from, to, &spread(share, ty.shape)], |[from, to, t]| from * (1.0 - t) + to * t)
        }
        ("smoothstep", [low, high, x]) => {
            componentwise(Type { scalar: common_float(arguments)?, ..x.ty }, [low, high, x], |[low, high, x]| {
                let t = if low == high { f64::NAN } else { ((x - low) / (high - low)).clamp(0.0, 1.0) };
                t * t * (3.0 - 2.0 * t)
            })
        }
        ("ldexp", [fraction, exponent]) => {
            let ty = match exponent.ty.scalar {
                Scalar::AbstractInt => float_type(fraction)?,
                Scalar::I32 => float_type(fraction)?.concrete(),
                _ => return None,
            };
            componentwise(ty, [fraction, exponent], |[fraction, exponent]| fraction * exponent.exp2())
        }
        ("quantizeToF16", [x]) => {
            let ty = Some(float_type(x)?.concrete()).filter(|ty| ty.scalar == Scalar::F32)?;
            componentwise(ty, [x], |[x]| half::f16::from_f64(x).to_f64())
        }
        ("transpose", [matrix]) if let Shape::Matrix { columns, rows } = matrix.ty.shape => {
            let components = (0..columns * rows).map(|at| matrix.components[at % columns * rows + at / columns]);
            let shape = Shape::Matrix { columns: rows, rows: columns };
            Some(Value { ty: Type { shape, ..matrix.ty }, components: components.collect() })
        }
        ("determinant", [matrix]) if let Shape::Matrix { columns, rows } = matrix.ty.shape => {
            let ty = Type { shape: Shape::Scalar, ..matrix.ty };
            (columns == rows).then(|| Value { ty, components: vec![determinant(&matrix.components, rows)] })
        }
        _ => None,
    }
}

/// The members of the result of `frexp` or `modf`.
pub fn split(name: &str, value: &Value) -> Option<[(&'static str, Value); 2]> {
    let ty = float_type(value)?;
    let part = |ty, of: fn(f64) -> f64| componentwise(ty, [value], |[x]| of(x));
    if name == "modf" {
        return Some([("fract", part(ty, f64::fract)?), ("whole", part(ty, f64::trunc)?)]);
    }
    let integers = Type { scalar: if ty.scalar.is_abstract() { Scalar::AbstractInt } else { Scalar::I32 }, ..ty };
    Some([("fract", part(ty, |x| x / exponent(x).exp2())?), ("exp", part(integers, exponent)?)])
}

/// The power of two that brings the magnitude to at least a half and below one.
fn exponent(x: f64) -> f64 {
    let biased = (x.to_bits() >> 52) & 0x7ff;
    if x == 0.0 { 0.0 } else { biased as f64 - 1022.0 }
}

fn determinant(matrix: &[f64], size: usize) -> f64 {
    let cofactor = |row: usize| {
        let minor: Vec<_> = (size..size * size).filter(|at| at % size != row).map(|at| matrix[at]).collect();
        determinant(&minor, size - 1) * if row.is_multiple_of(2) { 1.0 } else { -1.0 }
    };
    if size == 0 { 1.0 } else { (0..size).map(|row| matrix[row] * cofactor(row)).sum() }
}

fn float_type(value: &Value) -> Option<Type> {
    Some(Type { scalar: common_float(std::slice::from_ref(value))?, ..value.ty })
}

/// The kind of float that all the values convert to.
fn common_float(values: &[Value]) -> Option<Scalar> {
    let scalars = || values.iter().map(|value| value.ty.scalar);
    let common = scalars().max()?.max(Scalar::AbstractFloat);
    let converts = scalars().all(|scalar| scalar == common || scalar.is_abstract());
    (converts && !matches!(common, Scalar::I32 | Scalar::U32)).then_some(common)
}

fn spread(value: &Value, shape: Shape) -> Value {
    match (value.ty.shape, shape) {
        (Shape::Scalar, Shape::Vector(size)) => {
            Value { ty: Type { shape, ..value.ty }, components: value.components.repeat(size) }
        }
        _ => value.clone(),
    }
}

fn componentwise<const N: usize>(ty: Type, values: [&Value; N], of: impl Fn([f64; N]) -> f64) -> Option<Value> {
    let fits = values.iter().all(|value| value.ty.shape == ty.shape) && !matches!(ty.shape, Shape::Matrix { .. });
    let components = (0..values[0].components.len()).map(|at| of(values.map(|value| value.components[at])));
    fits.then(|| Value { ty, components: components.collect() })
}
