//! Operators and built-in functions: how each is spelled, what it takes, and what it gives.

mod bits;
mod floats;
mod numbers;

use crate::Language;
use crate::tree::Expression;
use crate::types::{BOOL, F32, Kind, Leaf, ONE, Scalar, Type, Value};

/// A family of overloads, with one for each base type.
pub struct Operation {
    /// In WGSL and in GLSL: an operator, a function's name, or text with `$0`, `$1` and so on for the operands and
    /// `$T` for the result's type. It is empty where the language has none. `A or B` is for scalars, and for vectors.
    spellings: [&'static str; 2],
    pub has_base: fn(&Type) -> bool,
    pub result: Shape,
    pub operands: &'static [Shape],
    meaning: Meaning,
}

enum Meaning {
    /// For each lane by itself. A scalar operand serves every lane.
    Lanes(fn(Context, &[Leaf]) -> Option<Leaf>),
    /// The type is the first operand's.
    Whole(fn(Context, &Type, &[Value]) -> Option<Value>),
}

const fn row(
    spellings: [&'static str; 2],
    has_base: fn(&Type) -> bool,
    result: Shape,
    operands: &'static [Shape],
    meaning: Meaning,
) -> Operation {
    Operation { spellings, has_base, result, operands, meaning }
}

/// A type, in terms of the base type.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Same,
    Lane,
    /// As wide, of another scalar.
    Each(Scalar),
    Fixed(Scalar, usize),
    /// One integer with the bits of all the lanes.
    Packed,
    Column,
    Row,
    Transposed,
    /// The product of a matrix and one of the transposed size.
    Square,
    /// An operand that would seldom give a defined result unless its leaves were among these.
    Mostly(&'static Shape, &'static [Leaf]),
}

impl Shape {
    pub fn of(self, base: &Type) -> Type {
        let (columns, rows) = match *base {
            Type::Matrix { columns, rows } => (columns, rows),
            Type::Vector(_, width) => (1, width),
            _ => (0, 0),
        };
        match self {
            Self::Same => base.clone(),
            Self::Lane => base.scalar().times(1),
            Self::Each(scalar) => scalar.times(rows),
            Self::Fixed(scalar, width) => scalar.times(width),
            Self::Packed => Scalar { bits: base.scalar().bits * rows as u32, ..base.scalar() }.times(1),
            Self::Column => F32.times(rows),
            Self::Row => F32.times(columns),
            Self::Transposed => Type::Matrix { columns: rows, rows: columns },
            Self::Square => Type::Matrix { columns: rows, rows },
            Self::Mostly(shape, _) => shape.of(base),
        }
    }
}

pub fn all() -> impl Iterator<Item = &'static Operation> {
    [numbers::ROWS, bits::ROWS, floats::ROWS].into_iter().flatten()
}

/// The first row that both languages spell like this.
pub fn named(symbol: &str) -> &'static Operation {
    all()
        .find(|operation| operation.spellings.iter().all(|one| one.split(" ").next() == Some(symbol)))
        .expect("the tables have it")
}

impl Operation {
    pub fn spelling(&self, language: Language, first_operand: &Type) -> &'static str {
        let spelling = self.spellings[language as usize];
        let (for_scalars, for_vectors) = spelling.split_once(" or ").unwrap_or((spelling, spelling));
        if matches!(first_operand, Type::Vector(_, 1)) { for_scalars } else { for_vectors }
    }

    pub fn apply(&self, context: Context, call: &Expression, values: &[Value]) -> Option<Value> {
        let scalars = call.ty.leaves();
        let value = match self.meaning {
            Meaning::Whole(whole) => whole(context, &call.operands[0].ty, values)?,
            Meaning::Lanes(each) => {
                let lane = |lane: usize| values.iter().map(|value| value[lane % value.len()]).collect::<Value>();
                (0..scalars.len()).map(|index| each(context, &lane(index))).collect::<Option<_>>()?
            }
        };
        value.into_iter().zip(scalars).map(|(leaf, scalar)| scalar.fit(leaf)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Context {
    pub language: Language,
    pub is_compiler: bool,
    /// Of the first operand.
    pub scalar: Scalar,
}

impl Context {
    /// An edge case that WGSL defines at run time, but that is an error in a constant and undefined in GLSL.
    fn edge(self, leaf: Leaf) -> Option<Leaf> {
        (self.language == Language::Wgsl && !self.is_compiler).then_some(leaf)
    }

    fn is_float(self) -> bool {
        self.scalar.kind == Kind::Float
    }

    fn multiply(self, a: Leaf, b: Leaf) -> Option<Leaf> {
        self.scalar.fit(exactly(a.wrapping_mul(b), self.scalar.one())?)
    }

    fn dot(self, a: &[Leaf], b: &[Leaf]) -> Option<Leaf> {
        a.iter().zip(b).try_fold(0, |sum, (&a, &b)| self.scalar.fit(sum + self.multiply(a, b)?))
    }
}

fn exactly(dividend: Leaf, divisor: Leaf) -> Option<Leaf> {
    (dividend % divisor == 0).then_some(dividend / divisor)
}

pub fn convert(from: Context, leaf: Leaf, to: Scalar) -> Option<Leaf> {
    match (from.scalar.kind, to.kind) {
        (_, Kind::Bool) => BOOL.fit(Leaf::from(leaf != 0)),
        (Kind::Float, Kind::Float) => to.fit(leaf),
        (Kind::Float, _) if leaf < 0 && to.kind == Kind::Unsigned => (from.language == Language::Wgsl).then_some(0),
        (Kind::Float, _) => to.fit(leaf / ONE).filter(|&whole| whole == leaf / ONE),
        _ => to.fit(leaf * to.one()),
    }
}

fn of_kinds(ty: &Type, kinds: &[Kind]) -> bool {
    matches!(ty, Type::Vector(scalar, _) if kinds.contains(&scalar.kind))
}

fn integers(ty: &Type) -> bool {
    of_kinds(ty, &[Kind::Signed, Kind::Unsigned])
}

fn floats(ty: &Type) -> bool {
    of_kinds(ty, &[Kind::Float])
}

fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Vector(_, 2..))
}

fn matrices(ty: &Type) -> bool {
    matches!(ty, Type::Matrix { .. })
}
