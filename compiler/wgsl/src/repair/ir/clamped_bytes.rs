//! For `pack4xI8Clamp`, naga writes a signed clamp with an unsigned type, which SPIRV-Tools folds as an unsigned one.
//! The clamp is done beforehand.

use super::walk;
use naga::{Expression, Literal, MathFunction, Module, VectorSize};

/// Whether it changed the module.
pub fn apply(module: &mut Module) -> bool {
    let packs =
        |expression: &Expression| matches!(expression, Expression::Math { fun: MathFunction::Pack4xI8Clamp, .. });
    let mut is_changed = false;
    for function in walk::functions(module).filter(|function| function.expressions.iter().any(|(_, it)| packs(it))) {
        is_changed = true;
        walk::rebuild(function, |mut expression, span, arena| {
            if let Expression::Math { fun: fun @ MathFunction::Pack4xI8Clamp, arg, .. } = &mut expression {
                let [arg1, arg2] = [i8::MIN, i8::MAX].map(|limit| {
                    let value = arena.append(Expression::Literal(Literal::I32(limit.into())), span);
                    Some(arena.append(Expression::Splat { size: VectorSize::Quad, value }, span))
                });
                let clamp = Expression::Math { fun: MathFunction::Clamp, arg: *arg, arg1, arg2, arg3: None };
                (*fun, *arg) = (MathFunction::Pack4xI8, arena.append(clamp, span));
            }
            arena.append(expression, span)
        });
    }
    is_changed
}
