//! When naga folds `vec2(a, 1).y` for an override `a`, the result is an earlier expression, and it loses track of which
//! expressions a statement computes. It does not fold what it reads from a variable.

use super::{late_initializers, let_operands, walk};
use naga::{
    Expression, Function, Module, Statement,
    back::pipeline_constants::PipelineConstantError,
    valid::{EntryPointError, ExpressionError, FunctionError, ValidationError},
};

/// From what naga made of the module. Its validator sees only some of the damage.
pub fn is_needed(outcome: Result<Option<&mut Module>, &PipelineConstantError>) -> bool {
    match outcome {
        Ok(module) => module.into_iter().flat_map(walk::functions).any(has_lost_track),
        Err(error) => is_about_scope(error),
    }
}

/// Whether an expression is computed twice, or one that is needed never.
fn has_lost_track(function: &mut Function) -> bool {
    let mut counts = vec![0; function.expressions.len()];
    walk::statements(&mut function.body, &mut |statement| {
        if let Statement::Emit(range) = statement {
            range.clone().for_each(|handle| counts[handle.index()] += 1);
        }
    });
    // An expression without operands is not computed by a statement of this kind.
    let mut is_missing = Vec::new();
    function.expressions.iter_mut().any(|(handle, expression)| {
        let (operands, count) = (walk::expression_operands(expression), counts[handle.index()]);
        is_missing.push(count == 0 && !operands.is_empty());
        count > 1 || count == 1 && operands.iter().any(|operand| is_missing[operand.index()])
    })
}

fn is_about_scope(error: &PipelineConstantError) -> bool {
    let PipelineConstantError::ValidationError(error) = error else { return false };
    let (ValidationError::Function { source, .. }
    | ValidationError::EntryPoint { source: EntryPointError::Function(source), .. }) = error.as_inner()
    else {
        return false;
    };
    matches!(
        source,
        FunctionError::ExpressionAlreadyInScope(_)
            | FunctionError::Expression { source: ExpressionError::NotInScope, .. }
    )
}

pub fn apply(module: &mut Module) {
    let_operands::apply(module);
    let_operands::read_from_variables(module, |function| {
        let overrides = function.expressions.iter().filter(|(_, it)| matches!(it, Expression::Override(_)));
        overrides.map(|(handle, _)| handle).collect()
    });
    late_initializers::apply(module);
}
