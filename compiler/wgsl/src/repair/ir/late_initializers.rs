//! naga expects to know the first value of `var x = mix(a, 1, 2);` once the override `a` has one. Where it
//! cannot evaluate the function, its writer panics. The value is stored where it is computed instead.

use super::walk;
use naga::{Block, Expression, Handle, LocalVariable, Module, Statement};
use std::collections::HashMap;

/// Whether it changed the module.
pub fn apply(module: &mut Module) -> bool {
    let mut is_changed = false;
    for function in walk::functions(module) {
        let mut late = HashMap::<_, Vec<Handle<LocalVariable>>>::new();
        for (handle, variable) in function.local_variables.iter_mut() {
            if let Some(value) = variable.init.take_if(|value| !walk::is_fixed(*value, &function.expressions)) {
                late.entry(value).or_default().push(handle);
            }
        }
        if late.is_empty() {
            continue;
        }
        is_changed = true;
        let mut stores = |value| {
            let pointers = late.remove(&value).into_iter().flatten().map(Expression::LocalVariable);
            let span = function.expressions.get_span(value);
            let pointers = pointers.map(|pointer| function.expressions.append(pointer, span));
            Block::from_vec(pointers.map(|pointer| Statement::Store { pointer, value }).collect())
        };
        store_once_computed(&mut function.body, &mut stores);
    }
    is_changed
}

fn store_once_computed(block: &mut Block, stores: &mut impl FnMut(Handle<Expression>) -> Block) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        walk::blocks(&mut statement).into_iter().for_each(|inner| store_once_computed(inner, stores));
        let computed = if let Statement::Emit(range) = &statement { Some(range.clone()) } else { None };
        block.push(statement, span);
        computed.into_iter().flatten().for_each(|value| block.extend_block(stores(value)));
    }
}
