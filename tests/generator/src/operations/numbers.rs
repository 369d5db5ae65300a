//! Arithmetic, comparison and logic.

use super::{
    Context, Meaning::*, Operation, Shape, Shape::*, exactly, floats, integers, is_wide, matrices, of_kinds, row,
};
use crate::Language;
use crate::types::{BOOL, Kind, Leaf, ONE, Type};

const TWO: &[Shape] = &[Same, Same];
const BOOLS: Shape = Each(BOOL);
const ONE_BOOL: Shape = Fixed(BOOL, 1);
const DIVISORS: &[Leaf] = &[-1, 0, 1, 2, 3, 7, 8];
const POWERS_OF_TWO: Shape = Mostly(&Same, &[-2 * ONE, ONE / 4, ONE / 2, ONE, 2 * ONE, 4 * ONE]);

#[rustfmt::skip]
pub const ROWS: &[Operation] = &[
    row(["+", "+"], sums, Same, TWO, Lanes(|_, x| Some(x[0] + x[1]))),
    row(["-", "-"], sums, Same, TWO, Lanes(|_, x| Some(x[0] - x[1]))),
    row(["*", "*"], numbers, Same, TWO, Lanes(|c, x| c.multiply(x[0], x[1]))),
    row(["+", "+"], numbers, Same, &[Same, Lane], Lanes(|_, x| Some(x[0] + x[1]))),
    row(["-", "-"], numbers, Same, &[Lane, Same], Lanes(|_, x| Some(x[0] - x[1]))),
    row(["*", "*"], sums, Same, &[Same, Lane], Lanes(|c, x| c.multiply(x[0], x[1]))),
    row(["*", "*"], sums, Same, &[Lane, Same], Lanes(|c, x| c.multiply(x[0], x[1]))),
    row(["/", "/"], integers, Same, &[Same, Mostly(&Same, DIVISORS)], Lanes(divide)),
    row(["/", "/"], integers, Same, &[Same, Mostly(&Lane, DIVISORS)], Lanes(divide)),
    row(["/", "/"], floats, Same, &[Same, POWERS_OF_TWO], Lanes(divide)),
    row(["%", "%"], integers, Same, &[Same, Mostly(&Same, DIVISORS)], Lanes(remainder)),
    row(["%", "%"], integers, Same, &[Lane, Mostly(&Same, DIVISORS)], Lanes(remainder)),
    row(["%", ""], floats, Same, &[Same, POWERS_OF_TWO], Lanes(|c, x| divide(c, x).map(|_| x[0] % x[1]))),
    row(["", "mod"], floats, Same, &[Same, POWERS_OF_TWO], Lanes(|c, x| Some(x[0] - x[1] * divide(c, x)?.div_euclid(ONE)))),
    row(["-", "-"], signed, Same, &[Same], Lanes(|_, x| Some(-x[0]))),
    row(["", "-"], sums, Same, &[Same], Lanes(|_, x| Some(-x[0]))),
    row(["abs", ""], numbers, Same, &[Same], Lanes(|_, x| Some(x[0].abs()))),
    row(["", "abs"], folded_well, Same, &[Same], Lanes(|c, x| (x[0] != c.scalar.least()).then_some(x[0].abs()))),
    row(["sign", "sign"], folded_well, Same, &[Same], Lanes(|c, x| Some(x[0].signum() * c.scalar.one()))),
    row(["min", "min"], numbers, Same, TWO, Lanes(|_, x| Some(x[0].min(x[1])))),
    row(["max", "max"], numbers, Same, TWO, Lanes(|_, x| Some(x[0].max(x[1])))),
    row(["", "max"], numbers, Same, &[Same, Lane], Lanes(|_, x| Some(x[0].max(x[1])))),
    row(["clamp", "clamp"], numbers, Same, &[Same, Mostly(&Same, &[-16, 0, 4]), Mostly(&Same, &[8, 16, 64])], Lanes(clamp)),
    row(["dot", ""], |t| integers(t) && is_wide(t), Lane, TWO, Whole(|c, _, x| Some(vec![c.dot(&x[0], &x[1])?]))),
    row(["==", "== or equal"], vectors, BOOLS, TWO, Lanes(|_, x| truth(x[0] == x[1]))),
    row(["!=", "!= or notEqual"], vectors, BOOLS, TWO, Lanes(|_, x| truth(x[0] != x[1]))),
    row(["<", "< or lessThan"], numbers, BOOLS, TWO, Lanes(|_, x| truth(x[0] < x[1]))),
    row(["<=", "<= or lessThanEqual"], numbers, BOOLS, TWO, Lanes(|_, x| truth(x[0] <= x[1]))),
    row([">", "> or greaterThan"], numbers, BOOLS, TWO, Lanes(|_, x| truth(x[0] > x[1]))),
    row([">=", ">= or greaterThanEqual"], numbers, BOOLS, TWO, Lanes(|_, x| truth(x[0] >= x[1]))),
    row(["", "=="], |_| true, ONE_BOOL, TWO, Whole(|_, _, x| Some(vec![truth(x[0] == x[1])?]))),
    row(["", "($0, $1)"], vectors, Same, TWO, Lanes(|_, x| Some(x[1]))),
    row(["!", "! or not"], bools, Same, &[Same], Lanes(|_, x| truth(x[0] == 0))),
    row(["&", ""], bools, Same, TWO, Lanes(|_, x| Some(x[0] & x[1]))),
    row(["|", ""], bools, Same, TWO, Lanes(|_, x| Some(x[0] | x[1]))),
    row(["", "^^"], |t| bools(t) && !is_wide(t), Same, TWO, Lanes(|_, x| Some(x[0] ^ x[1]))),
    row(["all", "bool or all"], bools, Lane, &[Same], Whole(|_, _, x| Some(vec![truth(!x[0].contains(&0))?]))),
    row(["any", "bool or any"], bools, Lane, &[Same], Whole(|_, _, x| Some(vec![truth(x[0].contains(&1))?]))),
    row(["select", "mix"], vectors, Same, &[Same, Same, BOOLS], Lanes(|_, x| Some(x[x[2] as usize]))),
    row(["select", ""], vectors, Same, &[Same, Same, ONE_BOOL], Lanes(|_, x| Some(x[x[2] as usize]))),
];

fn vectors(ty: &Type) -> bool {
    matches!(ty, Type::Vector(..))
}

fn bools(ty: &Type) -> bool {
    of_kinds(ty, &[Kind::Bool])
}

fn numbers(ty: &Type) -> bool {
    integers(ty) || floats(ty)
}

fn signed(ty: &Type) -> bool {
    of_kinds(ty, &[Kind::Signed, Kind::Float])
}

/// glslang evaluates `abs` and `sign` of every integer constant as if it had 32 bits, and so does glslc.
fn folded_well(ty: &Type) -> bool {
    signed(ty) && (floats(ty) || ty.scalar().bits == 32)
}

fn sums(ty: &Type) -> bool {
    numbers(ty) || matrices(ty)
}

fn truth(holds: bool) -> Option<Leaf> {
    Some(holds.into())
}

fn has_no_quotient(c: Context, x: &[Leaf]) -> bool {
    x[1] == 0 || (x[0] == c.scalar.least() && x[1] == -1)
}

fn divide(c: Context, x: &[Leaf]) -> Option<Leaf> {
    match c.is_float() {
        // A driver may multiply by the reciprocal.
        true if x[1].unsigned_abs().is_power_of_two() => c.scalar.fit(exactly(x[0] * ONE, x[1])?),
        true => None,
        false if has_no_quotient(c, x) => c.edge(x[0]),
        false => Some(x[0] / x[1]),
    }
}

fn remainder(c: Context, x: &[Leaf]) -> Option<Leaf> {
    if has_no_quotient(c, x) {
        return c.edge(0);
    }
    (c.language == Language::Wgsl || x[0].min(x[1]) >= 0).then_some(x[0] % x[1])
}

fn clamp(c: Context, x: &[Leaf]) -> Option<Leaf> {
    if x[1] <= x[2] { Some(x[0].clamp(x[1], x[2])) } else { c.edge(x[2]).filter(|_| !c.is_float()) }
}
