//! Keeps a discarded fragment from writing to buffers and textures.

use super::{Flag, if_discarded};
use crate::repair::ir::walk;
use naga::{
    AddressSpace, Arena, AtomicFunction, Block, Expression, Function, Handle, Literal, LocalVariable, Module, Range,
    ShaderStage, Span, Statement, valid::ModuleInfo,
};

pub fn apply(module: &mut Module, info: &ModuleInfo, flag: Flag) {
    let in_buffers: Vec<Vec<_>> = (walk::each_function(module).zip(walk::infos(module, info)))
        .map(|(function, info)| {
            let space =
                |(handle, _): (Handle<Expression>, _)| info[handle].ty.inner_with(&module.types).pointer_space();
            function.expressions.iter().map(space).map(|it| matches!(it, Some(AddressSpace::Storage { .. }))).collect()
        })
        .collect();
    // Callers first, to learn which functions a fragment can reach.
    let mut is_reached = vec![false; module.functions.len()];
    is_reached.extend(module.entry_points.iter().map(|entry| entry.stage == ShaderStage::Fragment));
    let functions: Vec<_> = walk::functions(module).zip(in_buffers).enumerate().collect();
    for (index, (function, in_buffers)) in functions.into_iter().rev() {
        if is_reached[index] {
            walk::statements(&mut function.body, &mut |statement| {
                if let Statement::Call { function, .. } = statement {
                    is_reached[function.index()] = true;
                }
            });
            let in_buffers = read_results_from_variables(function, in_buffers);
            guard(&mut function.body, &mut function.expressions, &in_buffers, flag);
        }
    }
}

/// The result of an atomic leaves its `if` through a variable: each is followed by that variable and a load of it.
/// Returns `in_buffers` for the new expressions.
fn read_results_from_variables(function: &mut Function, in_buffers: Vec<bool>) -> Vec<bool> {
    let (mut old, mut new) = (in_buffers.into_iter(), Vec::new());
    walk::rebuild_with_variables(function, |expression, span, arena, variables| {
        let mut handle = arena.append(expression, span);
        if let Expression::AtomicResult { ty, .. } = arena[handle] {
            let variable = variables.append(LocalVariable { name: None, ty, init: None }, span);
            let pointer = arena.append(Expression::LocalVariable(variable), span);
            handle = arena.append(Expression::Load { pointer }, span);
        }
        new.resize(arena.len(), old.next() == Some(true));
        handle
    });
    new
}

fn guard(block: &mut Block, expressions: &mut Arena<Expression>, in_buffers: &[bool], flag: Flag) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        walk::blocks(&mut statement).into_iter().for_each(|inner| guard(inner, expressions, in_buffers, flag));
        let writes = match statement {
            Statement::Store { pointer, .. } => in_buffers[pointer.index()],
            _ => matches!(
                statement,
                Statement::Atomic { .. } | Statement::ImageStore { .. } | Statement::ImageAtomic { .. }
            ),
        };
        if !writes {
            block.push(statement, span);
            continue;
        }
        let (mut helper, mut write, mut after) = (Block::new(), Block::new(), Vec::new());
        if let Statement::Atomic { pointer, fun, result: Some(result), .. } = &mut statement {
            let indices = result.index() as u32 - 2..result.index() as u32;
            let [value, variable] = Range::from_index_range(indices, expressions).collect::<Vec<_>>()[..] else {
                unreachable!("two indices")
            };
            let feigned = feigned_result(*pointer, *fun, value, expressions, &mut helper, span);
            helper.push(Statement::Store { pointer: variable, value: feigned }, span);
            after = vec![Statement::Emit(Range::new_from_bounds(*result, *result))];
            *result = value;
            write.push(Statement::Store { pointer: variable, value }, span);
        }
        let mut guarded = Block::new();
        guarded.push(statement, span);
        guarded.extend_block(write);
        block.extend_block(if_discarded(flag, helper, guarded, expressions, span));
        block.extend_block(Block::from_vec(after));
    }
}

/// A helper reads the atomic, and is told that its exchange took place, so that a loop which retries one ends.
fn feigned_result(
    pointer: Handle<Expression>,
    function: AtomicFunction,
    result: Handle<Expression>,
    expressions: &mut Arena<Expression>,
    block: &mut Block,
    span: Span,
) -> Handle<Expression> {
    let feigned = match (function, &expressions[result]) {
        (AtomicFunction::Exchange { compare: Some(expected) }, &Expression::AtomicResult { ty, .. }) => {
            let exchanged = expressions.append(Expression::Literal(Literal::Bool(true)), span);
            Expression::Compose { ty, components: vec![expected, exchanged] }
        }
        _ => Expression::Load { pointer },
    };
    let handle = expressions.append(feigned, span);
    block.push(Statement::Emit(Range::new_from_bounds(handle, handle)), span);
    handle
}
