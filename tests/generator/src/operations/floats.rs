//! Functions of floats and matrices.

use super::{Context, Meaning::*, Operation, Shape, Shape::*, exactly, floats, is_wide, matrices, row};
use crate::types::{F32, I32, Leaf, ONE, Type, U32, Value};

const TWO: &[Shape] = &[Same, Same];
const POSITIVE: &[Shape] = &[Mostly(&Same, &[1, 4, ONE, 5 * ONE, 64 * ONE])];
const BLENDS: &[Leaf] = &[0, ONE / 4, ONE / 2, ONE, 2 * ONE];

#[rustfmt::skip]
pub const ROWS: &[Operation] = &[
    row(["floor", "floor"], floats, Same, &[Same], Lanes(|_, x| whole(x[0], f64::floor))),
    row(["ceil", "ceil"], floats, Same, &[Same], Lanes(|_, x| whole(x[0], f64::ceil))),
    row(["trunc", "trunc"], floats, Same, &[Same], Lanes(|_, x| whole(x[0], f64::trunc))),
    row(["round", "roundEven"], floats, Same, &[Same], Lanes(|_, x| whole(x[0], f64::round_ties_even))),
    row(["fract", "fract"], floats, Same, &[Same], Lanes(|_, x| Some(x[0].rem_euclid(ONE)))),
    row(["modf($0).fract", ""], floats, Same, &[Same], Lanes(|_, x| Some(x[0] % ONE))),
    row(["modf($0).whole", ""], floats, Same, &[Same], Lanes(|_, x| whole(x[0], f64::trunc))),
    row(["frexp($0).exp", ""], floats, Each(I32), &[Same], Lanes(|_, x| Some(Leaf::from(x[0].abs().checked_ilog2()?) - 3))),
    row(["ldexp", "ldexp"], floats, Same, &[Same, Mostly(&Each(I32), &[-1, 0, 1, 3])], Lanes(ldexp)),
    row(["saturate", ""], floats, Same, &[Same], Lanes(|_, x| Some(x[0].clamp(0, ONE)))),
    row(["quantizeToF16", ""], singles, Same, &[Same], Lanes(|_, x| (x[0].abs() < 2048).then_some(x[0]))),
    row(["step", "step"], floats, Same, TWO, Lanes(|_, x| Some(Leaf::from(x[0] <= x[1]) * ONE))),
    row(["mix", "mix"], floats, Same, &[Same, Same, Mostly(&Same, BLENDS)], Lanes(mix)),
    row(["mix", "mix"], floats, Same, &[Same, Same, Mostly(&Lane, BLENDS)], Lanes(mix)),
    row(["fma", "fma"], floats, Same, &[Same, Same, Same], Lanes(|c, x| Some(c.multiply(x[0], x[1])? + x[2]))),
    row(["dot", "dot"], wide, Lane, TWO, Whole(|c, _, x| Some(vec![c.dot(&x[0], &x[1])?]))),
    row(["cross", "cross"], |t| floats(t) && t.parts().len() == 3, Same, TWO, Whole(cross)),
    row(["reflect", "reflect"], wide, Same, TWO, Whole(reflect)),
    row(["faceForward", "faceforward"], wide, Same, &[Same, Same, Same], Whole(face_forward)),
    row(["round(sqrt($0))", "round(sqrt($0))"], singles, Same, POSITIVE, Lanes(|_, x| about(real(x[0]).sqrt()))),
    row(["round(inverseSqrt($0))", "round(inversesqrt($0))"], singles, Same, POSITIVE, Lanes(|_, x| about(1.0 / real(x[0]).sqrt()))),
    row(["round(log2($0))", "round(log2($0))"], singles, Same, POSITIVE, Lanes(|_, x| about(real(x[0]).log2()))),
    row(["round(atan2($0, $1))", "round(atan($0, $1))"], singles, Same, TWO, Lanes(atan2)),
    row(["round(length($0))", "round(length($0))"], singles, Lane, &[Same], Whole(length)),
    row(["min($T($0 * 0x1p30), $T(0x7fffff80))", ""], singles, Each(I32), &[Same], Lanes(|_, x| Some((x[0] << 26).clamp(I32.least(), 0x7fff_ff80)))),
    row(["min($T($0 * 0x1p30), $T(0xffffff00))", ""], singles, Each(U32), &[Same], Lanes(|_, x| Some((x[0] << 26).clamp(0, 0xffff_ff00)))),
    row(["", "+"], singles, Same, &[Same, Each(I32)], Lanes(|_, x| Some(x[0] + F32.fit(x[1] * ONE)?))),
    row(["", "$T($0)"], matrices, Transposed, &[Same], Whole(resized)),
    row(["*", "*"], matrices, Column, &[Same, Row], Whole(|c, t, x| product(c, t, &x[0], &x[1]))),
    row(["*", "*"], matrices, Square, &[Same, Transposed], Whole(|c, t, x| product(c, t, &x[0], &x[1]))),
    row(["*", "*"], matrices, Row, &[Column, Same], Whole(|c, _, x| x[1].chunks(x[0].len()).map(|column| c.dot(&x[0], column)).collect())),
    row(["transpose", "transpose"], matrices, Transposed, &[Same], Whole(|_, t, x| Some(rows(t, &x[0]).concat()))),
    row(["determinant", "determinant"], squares, Lane, &[Same], Whole(|c, t, x| Some(vec![determinant(c, &rows(t, &x[0]))?]))),
    row(["", "matrixCompMult"], matrices, Same, TWO, Lanes(|c, x| c.multiply(x[0], x[1]))),
    row(["", "outerProduct"], matrices, Same, &[Column, Row], Whole(outer_product)),
];

fn singles(ty: &Type) -> bool {
    matches!(ty, Type::Vector(F32, _))
}

fn wide(ty: &Type) -> bool {
    floats(ty) && is_wide(ty)
}

fn squares(ty: &Type) -> bool {
    matches!(ty, Type::Matrix { columns, rows } if columns == rows)
}

fn real(leaf: Leaf) -> f64 {
    leaf as f64 / ONE as f64
}

fn whole(leaf: Leaf, round: fn(f64) -> f64) -> Option<Leaf> {
    Some(round(real(leaf)) as Leaf * ONE)
}

/// The nearest whole number, unless a driver's small error could make it another.
fn about(number: f64) -> Option<Leaf> {
    ((number - number.round()).abs() < 0.45).then(|| number.round() as Leaf * ONE)
}

fn atan2(_: Context, x: &[Leaf]) -> Option<Leaf> {
    about(real(x[0]).atan2(real(x[1]))).filter(|_| !x.contains(&0))
}

fn length(_: Context, _: &Type, x: &[Value]) -> Option<Value> {
    let squared: f64 = x[0].iter().map(|&leaf| real(leaf).powi(2)).sum();
    Some(vec![about(squared.sqrt()).filter(|_| squared > 0.0)?])
}

fn ldexp(_: Context, x: &[Leaf]) -> Option<Leaf> {
    if (-8..=8).contains(&x[1]) { exactly(x[0] << (x[1] + 8), 1 << 8) } else { None }
}

/// Both of the usual formulas must be exact.
fn mix(c: Context, x: &[Leaf]) -> Option<Leaf> {
    c.multiply(x[1] - x[0], x[2]).and(c.dot(&x[..2], &[ONE - x[2], x[2]]))
}

fn cross(c: Context, _: &Type, x: &[Value]) -> Option<Value> {
    [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| c.dot(&[x[0][i], -x[0][j]], &[x[1][j], x[1][i]])).collect()
}

fn reflect(c: Context, _: &Type, x: &[Value]) -> Option<Value> {
    let twice = 2 * c.dot(&x[0], &x[1])?;
    x[0].iter().zip(&x[1]).map(|(&incident, &normal)| Some(incident - c.multiply(twice, normal)?)).collect()
}

fn face_forward(c: Context, _: &Type, x: &[Value]) -> Option<Value> {
    let sign = if c.dot(&x[1], &x[2])? < 0 { 1 } else { -1 };
    Some(x[0].iter().map(|leaf| sign * leaf).collect())
}

fn rows(ty: &Type, matrix: &[Leaf]) -> Vec<Value> {
    let height = matrix.len() / ty.parts().len();
    (0..height).map(|row| matrix[row..].iter().copied().step_by(height).collect()).collect()
}

/// To the transposed size. What the operand lacks comes from the identity.
fn resized(_: Context, ty: &Type, x: &[Value]) -> Option<Value> {
    let old = &rows(ty, &x[0]);
    let cell = |row: usize, column: usize| {
        old.get(row).and_then(|cells| cells.get(column).copied()).unwrap_or(Leaf::from(row == column) * ONE)
    };
    Some((0..old.len()).flat_map(|column| (0..old[0].len()).map(move |row| cell(row, column))).collect())
}

fn product(c: Context, ty: &Type, left: &[Leaf], right: &[Leaf]) -> Option<Value> {
    let rows = rows(ty, left);
    right.chunks(rows[0].len()).flat_map(|column| rows.iter().map(|row| c.dot(row, column))).collect()
}

fn outer_product(c: Context, _: &Type, x: &[Value]) -> Option<Value> {
    x[1].iter().flat_map(|&b| x[0].iter().map(move |&a| c.multiply(a, b))).collect()
}

fn determinant(c: Context, rows: &[Value]) -> Option<Leaf> {
    let Some((first, others)) = rows.split_first() else { return Some(ONE) };
    let cofactor = |column: usize| {
        let minor: Vec<_> = others.iter().map(|row| [&row[..column], &row[column + 1..]].concat()).collect();
        Some(determinant(c, &minor)? * [1, -1][column % 2])
    };
    c.dot(first, &(0..first.len()).map(cofactor).collect::<Option<Value>>()?)
}
