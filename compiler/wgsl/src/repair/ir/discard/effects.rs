//! What running some code may do, as far as `discard` cares.

use crate::repair::ir::walk;
use naga::{Arena, Block, Expression, GatherMode, Module, Statement};

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub needs_neighbours: bool,
    pub discards: bool,
    /// It has a `discard` that cannot end the fragment there and then.
    pub must_put_off: bool,
}

impl Effects {
    /// By place in [`walk::functions`].
    pub fn of_functions(module: &mut Module) -> Vec<Self> {
        let mut found = Vec::new();
        for function in walk::functions(module) {
            found.push(Self::of_block(&mut function.body, &function.expressions, &found));
        }
        found
    }

    pub fn of(statement: &mut Statement, expressions: &Arena<Expression>, callees: &[Self]) -> Self {
        let inner = walk::blocks(statement).into_iter().map(|block| Self::of_block(block, expressions, callees));
        let (all, last) = inner.fold(Default::default(), |(all, _): (Self, Self), next| (all.then(next), next));
        match statement {
            Statement::Loop { .. } => all.then(Self { must_put_off: last.discards, ..all }),
            Statement::Call { function, .. } => callees[function.index()],
            Statement::Kill => Self { discards: true, ..all },
            Statement::Emit(range) => {
                Self { needs_neighbours: range.clone().any(|handle| takes_derivative(&expressions[handle])), ..all }
            }
            Statement::SubgroupGather { mode: GatherMode::QuadBroadcast(_) | GatherMode::QuadSwap(_), .. } => {
                Self { needs_neighbours: true, ..all }
            }
            _ => all,
        }
    }

    fn of_block(block: &mut Block, expressions: &Arena<Expression>, callees: &[Self]) -> Self {
        block.iter_mut().fold(Self::default(), |all, statement| all.then(Self::of(statement, expressions, callees)))
    }

    fn then(self, next: Self) -> Self {
        Self {
            needs_neighbours: self.needs_neighbours | next.needs_neighbours,
            discards: self.discards | next.discards,
            must_put_off: self.must_put_off | next.must_put_off | (self.discards & next.needs_neighbours),
        }
    }
}

fn takes_derivative(expression: &Expression) -> bool {
    match expression {
        Expression::ImageSample { level, .. } => level.implicit_derivatives(),
        other => matches!(other, Expression::Derivative { .. }),
    }
}
