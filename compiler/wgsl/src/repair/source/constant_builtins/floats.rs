//! The functions of real numbers that naga cannot evaluate. A result that is not finite means that there is none.

use crate::repair::source::tree::Shape;
use naga::MathFunction;

/// `shape` is that of the first argument. `None` for any other function.
pub fn evaluate(function: MathFunction, arguments: &[Vec<f64>], shape: Shape) -> Option<Vec<f64>> {
    let of: fn([f64; 3]) -> f64 = match (function, shape) {
        (MathFunction::Mix, _) => |[from, to, share]| from * (1.0 - share) + to * share,
        (MathFunction::SmoothStep, _) => |[low, high, x]| {
            let t = if low == high { f64::NAN } else { ((x - low) / (high - low)).clamp(0.0, 1.0) };
            t * t * (3.0 - 2.0 * t)
        },
        (MathFunction::Ldexp, _) => |[fraction, exponent, _]| fraction * exponent.exp2(),
        (MathFunction::QuantizeToF16, _) => |[x, ..]| half::f16::from_f64(x).to_f64(),
        (MathFunction::Transpose, Shape::Matrix(columns, rows)) => {
            let (columns, rows) = (columns as usize, rows as usize);
            return Some((0..columns * rows).map(|at| arguments[0][at % columns * rows + at / columns]).collect());
        }
        (MathFunction::Determinant, Shape::Matrix(_, rows)) => {
            return Some(vec![determinant(&arguments[0], rows as usize)]);
        }
        _ => return None,
    };
    // A scalar goes with each component.
    let at = |at: usize| [0, 1, 2].map(|nth| arguments.get(nth).map_or(0.0, |numbers| numbers[at % numbers.len()]));
    Some((0..arguments[0].len()).map(at).map(of).collect())
}

pub fn significand(x: f64) -> f64 {
    x / (exponent(x) - 1.0).exp2() / 2.0
}

/// The power of two that brings the magnitude to at least a half and below one.
pub fn exponent(x: f64) -> f64 {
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
