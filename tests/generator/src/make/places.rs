//! The ways into a value: members, indices and swizzles.

use super::Maker;

use crate::operations::named;
use crate::tree::{Block, Expression, Form, Home, Statement};
use crate::types::{I32, Leaf, Type, U32};

/// More leaves than this of one value would cost a driver more time than they are worth.
const OBSERVED_LEAVES: usize = 5;

impl Maker {
    /// A variable, or a part of one, of the wanted type. With `lanes` it may be within a vector, where no pointer can go.
    pub(super) fn place(&mut self, wanted: &Type, lanes: bool, allowed: impl Fn(Home) -> bool) -> Option<Expression> {
        let mut variables = self.visible();
        variables.retain(|variable| allowed(variable.home) && variable.ty.reaches(wanted));
        let whole = Expression::variable(&self.pick(&variables)?);
        self.within(whole, wanted, lanes)
    }

    /// A place of any type that can be written, and where it lives.
    pub(super) fn writable(&mut self, lanes: bool) -> Option<(Expression, Home)> {
        let mut variables = self.visible();
        variables.retain(|variable| variable.home.is_writable());
        let variable = self.pick(&variables)?;
        let mut ty = variable.ty.clone();
        while let Some(part) = self.pick(&ty.parts()).filter(|_| !self.one_in(3)) {
            ty = match ty {
                Type::Vector(..) if !lanes => break,
                Type::Vector(scalar, width) => scalar.times(self.random.usize(1..width)),
                _ => part,
            };
        }
        Some((self.within(Expression::variable(&variable), &ty, lanes)?, variable.home))
    }

    pub(super) fn within(&mut self, whole: Expression, wanted: &Type, lanes: bool) -> Option<Expression> {
        let part = match (&whole.ty, wanted) {
            (ty, _) if ty == wanted => return Some(whole),
            (Type::Vector(..), _) if !lanes => return None,
            (&Type::Vector(_, width), &Type::Vector(_, fewer)) if fewer > 1 || self.one_in(2) => {
                let mut lanes: Vec<_> = (0..width).collect();
                self.random.shuffle(&mut lanes);
                Form::Swizzle(lanes[..fewer].to_vec()).of(wanted, [whole])
            }
            _ => {
                let parts = whole.ty.parts();
                let leading: Vec<_> = (0..parts.len()).filter(|&index| parts[index].reaches(wanted)).collect();
                let mut part = part_of(whole, self.pick(&leading)?);
                // llvmpipe writes a whole vector for one lane, after a computed index into an array of one.
                if matches!(part.form, Form::Index) && parts.len() > 1 && self.one_in(3) {
                    part.operands[1] = self.index(parts.len());
                }
                part
            }
        };
        self.within(part, wanted, lanes)
    }

    fn index(&mut self, length: usize) -> Expression {
        if !self.scope.wants_constant && self.one_in(2) {
            return Form::Input(self.random.usize(..length)).of(&I32.times(1), []);
        }
        let (uint, depth) = (U32.times(1), usize::from(!self.scope.wants_constant));
        Form::Operation(named("%"))
            .of(&uint, [self.expression(&uint, depth), Form::Literal(length as Leaf).of(&uint, [])])
    }

    /// Adds some of a value's leaves to the checksum.
    pub(super) fn observations(&mut self, value: &Expression) -> Block {
        let mut leaves = leaves_of(value.clone());
        while leaves.len() > OBSERVED_LEAVES {
            leaves.remove(self.random.usize(..leaves.len()));
        }
        leaves.into_iter().map(Statement::Observe).collect()
    }
}

fn part_of(whole: Expression, index: usize) -> Expression {
    let ty = &whole.ty.parts()[index];
    match whole.ty {
        Type::Struct(_) => Form::Member(index).of(ty, [whole]),
        _ => Form::Index.of(ty, [whole, Form::Literal(index as Leaf).of(&I32.times(1), [])]),
    }
}

fn leaves_of(whole: Expression) -> Vec<Expression> {
    match whole.ty.parts().len() {
        0 => vec![whole],
        count => (0..count).flat_map(|index| leaves_of(part_of(whole.clone(), index))).collect(),
    }
}
