//! WGSL shifts by the amount modulo the bit width. naga passes the amount on as it is, and SPIR-V
//! leaves the result of an overlong shift undefined.

use super::walk;
use crate::problem::Problem;
use naga::{Arena, BinaryOperator, Expression, Function, Literal, Module, TypeInner};

pub fn apply(module: &mut Module) -> Result<(), Problem> {
    let shifted =
        walk::each_function(module).map(|function| shifted_types(module, function)).collect::<Result<Vec<_>, _>>()?;
    for (function, types) in walk::functions(module).zip(shifted).filter(|(_, types)| !types.is_empty()) {
        let mut types = types.into_iter();
        walk::rebuild(function, |mut expression, span, arena| {
            if is_run_time_shift(&expression, arena)
                && let Some((size, scalar)) = types.next().and_then(|ty| ty.vector_size_and_scalar())
                && let Expression::Binary { right, .. } = &mut expression
            {
                let value = arena.append(Expression::Literal(Literal::U32(u32::from(scalar.width) * 8 - 1)), span);
                let mask = size.map_or(value, |size| arena.append(Expression::Splat { size, value }, span));
                *right = arena.append(Expression::Binary { op: BinaryOperator::And, left: *right, right: mask }, span);
            }
            arena.append(expression, span)
        });
    }
    Ok(())
}

/// The type of each run-time shift, in order.
fn shifted_types(module: &Module, function: &Function) -> Result<Vec<TypeInner>, Problem> {
    let mut shifts =
        function.expressions.iter().filter(|(_, it)| is_run_time_shift(it, &function.expressions)).peekable();
    if shifts.peek().is_none() {
        return Ok(Vec::new());
    }
    let types = walk::types(module, function)?;
    Ok(shifts.map(|(shift, _)| types.get(shift, &module.types).clone()).collect())
}

/// A fixed amount that is too large is an error, which naga's validator must still see.
fn is_run_time_shift(expression: &Expression, arena: &Arena<Expression>) -> bool {
    use BinaryOperator::{ShiftLeft, ShiftRight};
    matches!(*expression, Expression::Binary { op: ShiftLeft | ShiftRight, right, .. } if !walk::is_fixed(right, arena))
}
