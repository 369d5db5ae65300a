//! WGSL's value constructors. Every vector that they make is of scalars, which naga's evaluator reads rightly.

use super::{Evaluator, Value};
use naga::{ArraySize, Expression, Handle, Scalar, Type, TypeInner, VectorSize};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar,
    Vector(VectorSize),
    /// Columns, then rows.
    Matrix(VectorSize, VectorSize),
}

impl Shape {
    /// The shape that a type's name starts with, and the rest of the name.
    pub fn of(name: &str) -> (Self, &str) {
        let size = |digit: u8| naga::proc::vector_sizes().find(|&size| size as u8 + b'0' == digit);
        match *name.as_bytes() {
            [b'v', b'e', b'c', digit, ..] if let Some(size) = size(digit) => (Self::Vector(size), &name[4..]),
            [b'm', b'a', b't', columns, b'x', rows, ..]
                if let Some((columns, rows)) = size(columns).zip(size(rows)) =>
            {
                (Self::Matrix(columns, rows), &name[6..])
            }
            _ => (Self::Scalar, name),
        }
    }

    pub fn of_type(ty: &TypeInner) -> Option<Self> {
        match *ty {
            TypeInner::Scalar(_) => Some(Self::Scalar),
            TypeInner::Vector { size, .. } => Some(Self::Vector(size)),
            TypeInner::Matrix { columns, rows, .. } => Some(Self::Matrix(columns, rows)),
            _ => None,
        }
    }

    pub fn with(self, scalar: Scalar) -> TypeInner {
        match self {
            Self::Scalar => TypeInner::Scalar(scalar),
            Self::Vector(size) => TypeInner::Vector { size, scalar },
            Self::Matrix(columns, rows) => TypeInner::Matrix { columns, rows, scalar },
        }
    }
}

impl Evaluator {
    /// The type that `vec3`, `mat2x2` or `array` makes of these arguments.
    pub fn infer(&mut self, name: &str, arguments: &[Value]) -> Option<Handle<Type>> {
        let inner = match Shape::of(name) {
            (shape @ Shape::Vector(_), "") => shape.with(self.common_scalar(Scalar::ABSTRACT_INT, arguments)?),
            (shape @ Shape::Matrix(..), "") => shape.with(self.common_scalar(Scalar::ABSTRACT_FLOAT, arguments)?),
            _ if name == "array" => {
                let first = *self.unify(arguments).first()?;
                self.array(first.ty, ArraySize::Constant(u32::try_from(arguments.len()).ok()?.try_into().ok()?))?
            }
            _ => return None,
        };
        Some(self.ty(inner))
    }

    pub fn construct(&mut self, ty: Handle<Type>, arguments: &[Value]) -> Option<Value> {
        match (Shape::of_type(&self[ty]), arguments) {
            (_, []) => self.apply(Expression::ZeroValue(ty), &[]),
            (Some(shape), &[only]) if Shape::of_type(&self[only.ty]) == Some(shape) => {
                self.apply(Expression::As { expr: only.handle, target: self[ty].scalar()? }, &[only])
            }
            (Some(Shape::Vector(size)), &[only]) => self.compose(ty, &vec![only; size as usize]),
            (Some(Shape::Vector(_)), _) => {
                let scalars = arguments.iter().map(|&argument| self.scalars(argument)).collect::<Option<Vec<_>>>()?;
                self.compose(ty, &scalars.concat())
            }
            (Some(Shape::Matrix(columns, rows)), _) if arguments.len() == columns as usize * rows as usize => {
                let column = self.ty(Shape::Vector(rows).with(self[ty].scalar()?));
                let columns = arguments.chunks(rows as usize).map(|scalars| self.compose(column, scalars));
                let columns = columns.collect::<Option<Vec<_>>>()?;
                self.compose(ty, &columns)
            }
            _ => self.compose(ty, arguments),
        }
    }

    fn compose(&mut self, ty: Handle<Type>, parts: &[Value]) -> Option<Value> {
        self[ty].components().filter(|&count| count as usize == parts.len())?;
        let convert = |(at, &part)| {
            let wanted = self.resolved(self[ty].component_type(at)?);
            self.convert_to(part, wanted)
        };
        let parts = parts.iter().enumerate().map(convert).collect::<Option<Vec<_>>>()?;
        self.apply(Expression::Compose { ty, components: parts.iter().map(|part| part.handle).collect() }, &parts)
    }
}
