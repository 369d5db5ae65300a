//! naga takes a `let` with a fixed value for a constant, and so refuses it as a zero divisor, an
//! overlong shift or a stray index. WGSL defines all three at run time. naga does not look into a variable.

use super::walk;
use naga::{Expression, Function, Handle, LocalVariable, Module, proc::ExpressionKindTracker};
use std::collections::HashSet;

/// For a module that naga has refused. It may have been for another reason, which then stands.
pub fn apply(module: &mut Module) {
    read_from_variables(module, |function| function.named_expressions.keys().copied().collect());
    read_from_variables(module, lanes_of_right_operands);
}

/// naga also refuses a constant zero in `a / vec2(0, b)`, where only a divisor that is constant as a whole counts.
fn lanes_of_right_operands(function: &Function) -> HashSet<Handle<Expression>> {
    let (arena, kinds) = (&function.expressions, ExpressionKindTracker::from_arena(&function.expressions));
    let mut found = HashSet::new();
    for (handle, expression) in arena.iter().rev() {
        match expression {
            Expression::Binary { right, .. } if !kinds.is_const_or_override(*right) => _ = found.insert(*right),
            Expression::Compose { components, .. }
                if found.contains(&handle) && !kinds.is_const_or_override(handle) =>
            {
                found.extend(components);
            }
            _ => {}
        }
    }
    found
}

/// Puts each chosen expression that has a fixed value in a variable of its own.
pub fn read_from_variables(module: &mut Module, choose: fn(&Function) -> HashSet<Handle<Expression>>) {
    let types: Vec<_> = walk::each_function(module).map(|function| walk::types(module, function).ok()).collect();
    let mut arena = std::mem::take(&mut module.types);
    for (function, types) in walk::functions(module).zip(types) {
        let Some(types) = types else { continue };
        let kinds = ExpressionKindTracker::from_arena(&function.expressions);
        let chosen = choose(function);
        let moves = |it| chosen.contains(&it) && kinds.is_const_or_override(it);
        let variables: Vec<_> = (function.expressions.iter())
            .map(|(handle, _)| moves(handle).then(|| types.register_type(handle, &mut arena)))
            .collect();
        let (mut variables, mut hidden) = (variables.into_iter(), HashSet::new());
        walk::rebuild_with_variables(function, |mut expression, span, arena, locals| {
            let is_hidden = walk::expression_operands(&mut expression).iter().any(|operand| hidden.contains(*operand));
            let mut value = arena.append(expression, span);
            match variables.next().flatten() {
                _ if is_hidden => {}
                Some(ty) => {
                    let variable = locals.append(LocalVariable { name: None, ty, init: Some(value) }, span);
                    let pointer = arena.append(Expression::LocalVariable(variable), span);
                    value = arena.append(Expression::Load { pointer }, span);
                }
                None => return value,
            }
            hidden.insert(value);
            value
        });
    }
    module.types = arena;
}
