//! What the source repair of this name does for constants, for a vector that is fixed through a `let` or an
//! `override`. naga's writer takes the first for a constant, and its evaluator both once overrides have values.

use super::walk;
use crate::problem::Problem;
use naga::{Arena, Expression, Function, Handle, Literal, Module, TypeInner, proc::ExpressionKindTracker};

pub fn apply(module: &mut Module) -> Result<(), Problem> {
    let found = walk::each_function(module).map(|function| part_types(module, function));
    let found = found.collect::<Result<Vec<_>, _>>()?;
    for (function, found) in walk::functions(module).zip(found).filter(|(_, found)| !found.is_empty()) {
        let mut found = found.into_iter();
        walk::rebuild(function, |mut expression, span, arena| {
            if let (Some(types), Expression::Compose { components, .. }) = (found.next().flatten(), &mut expression) {
                *components = components.iter().zip(types).flat_map(|(&part, ty)| scalars(part, &ty, arena)).collect();
            }
            arena.append(expression, span)
        });
    }
    Ok(())
}

/// For each expression that is such a vector, the types of its parts. Empty if there is none.
fn part_types(module: &Module, function: &Function) -> Result<Vec<Option<Vec<TypeInner>>>, Problem> {
    let arena = &function.expressions;
    let is_misread = |&part: &Handle<Expression>| {
        !module.overrides.is_empty() || matches!(arena[part], Expression::ZeroValue(_) | Expression::Constant(_))
    };
    let is_nested = |expression: &Expression| {
        matches!(expression, Expression::Compose { ty, components }
            if matches!(module.types[*ty].inner, TypeInner::Vector { size, .. } if components.len() < size as usize)
                && components.iter().any(is_misread))
    };
    if !arena.iter().any(|(_, expression)| is_nested(expression)) {
        return Ok(Vec::new());
    }
    let (kinds, types) = (ExpressionKindTracker::from_arena(arena), walk::types(module, function)?);
    let of = |(handle, expression): (_, &Expression)| match expression {
        Expression::Compose { components, .. } if is_nested(expression) && kinds.is_const_or_override(handle) => {
            Some(components.iter().map(|&part| types.get(part, &module.types).clone()).collect())
        }
        _ => None,
    };
    Ok(arena.iter().map(of).collect())
}

/// Literals stay literals, since a variable's first value must.
fn scalars(part: Handle<Expression>, ty: &TypeInner, arena: &mut Arena<Expression>) -> Vec<Handle<Expression>> {
    let (&TypeInner::Vector { size, scalar }, span) = (ty, arena.get_span(part)) else { return vec![part] };
    match arena[part] {
        Expression::Compose { ref components, .. } if components.len() == size as usize => components.clone(),
        Expression::Splat { value, .. } => vec![value; size as usize],
        Expression::ZeroValue(_) if let Some(zero) = Literal::zero(scalar) => {
            vec![arena.append(Expression::Literal(zero), span); size as usize]
        }
        _ => (0..size as u32).map(|index| arena.append(Expression::AccessIndex { base: part, index }, span)).collect(),
    }
}
