//! The types of both languages. A value of any type is the flat list of its scalars, which are called leaves.

use std::rc::Rc;

/// A bool is 0 or 1, an integer is itself, and a float is a count of sixteenths.
pub type Leaf = i128;
pub type Value = Vec<Leaf>;

/// The float 1.0. Floats stay small and on this grid, so that no driver's rounding can change a result.
pub const ONE: Leaf = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bits: u32,
}

pub const BOOL: Scalar = Scalar { kind: Kind::Bool, bits: 32 };
pub const I32: Scalar = Scalar { kind: Kind::Signed, bits: 32 };
pub const U32: Scalar = Scalar { kind: Kind::Unsigned, bits: 32 };
pub const F32: Scalar = Scalar { kind: Kind::Float, bits: 32 };

impl Scalar {
    pub fn one(self) -> Leaf {
        if self.kind == Kind::Float { ONE } else { 1 }
    }

    pub fn least(self) -> Leaf {
        match self.kind {
            Kind::Bool | Kind::Unsigned => 0,
            Kind::Signed => -self.greatest() - 1,
            Kind::Float => -self.greatest(),
        }
    }

    pub fn greatest(self) -> Leaf {
        match self.kind {
            Kind::Bool => 1,
            Kind::Signed => (1 << (self.bits - 1)) - 1,
            Kind::Unsigned => (1 << self.bits) - 1,
            Kind::Float if self.bits == 16 => 32 * ONE,
            Kind::Float => 4096 * ONE,
        }
    }

    /// Integers wrap. A float that leaves its range is given up.
    pub fn fit(self, leaf: Leaf) -> Option<Leaf> {
        match self.kind {
            Kind::Signed | Kind::Unsigned => Some(self.unsigned(leaf.wrapping_sub(self.least())) + self.least()),
            Kind::Bool | Kind::Float => (self.least()..=self.greatest()).contains(&leaf).then_some(leaf),
        }
    }

    /// An integer's bits.
    pub fn unsigned(self, leaf: Leaf) -> Leaf {
        leaf & ((1 << self.bits) - 1)
    }

    /// A scalar for a width of 1.
    pub fn times(self, width: usize) -> Type {
        Type::Vector(self, width)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A width of 1 is a scalar.
    Vector(Scalar, usize),
    /// Of `f32`.
    Matrix {
        columns: usize,
        rows: usize,
    },
    Array(Rc<Type>, usize),
    Struct(Rc<Struct>),
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub align: Option<usize>,
    pub size: Option<usize>,
}

impl Type {
    /// What an index or a member's name can select. A scalar has no parts.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Self::Vector(_, 1) => Vec::new(),
            Self::Vector(scalar, width) => vec![scalar.times(1); *width],
            Self::Matrix { columns, rows } => vec![F32.times(*rows); *columns],
            Self::Array(element, length) => vec![Type::clone(element); *length],
            Self::Struct(declared) => declared.members.iter().map(|member| member.ty.clone()).collect(),
        }
    }

    pub fn leaves(&self) -> Vec<Scalar> {
        match self {
            Self::Vector(scalar, width) => vec![*scalar; *width],
            _ => self.parts().iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The scalar that a vector or matrix is made of.
    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Vector(scalar, _) => *scalar,
            _ => self.parts()[0].scalar(),
        }
    }

    /// Whether indices, members and swizzles lead from this type to another.
    pub fn reaches(&self, wanted: &Type) -> bool {
        match (self, wanted) {
            _ if self == wanted => true,
            (Self::Vector(scalar, width), Self::Vector(other, fewer)) => scalar == other && fewer < width,
            (Self::Vector(..), _) => false,
            _ => self.parts().iter().any(|part| part.reaches(wanted)),
        }
    }
}
