//! When naga folds `vec2(a, 1).y` for an override `a`, the result is an earlier expression, and it loses track of which
//! expressions a statement computes. It does not fold what it reads from a variable.

use super::{late_initializers, let_operands};
use naga::{
    Expression, Module,
    back::pipeline_constants::PipelineConstantError,
    valid::{EntryPointError, ExpressionError, FunctionError, ValidationError},
};

pub fn is_needed(error: &PipelineConstantError) -> bool {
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
    let_operands::read_from_variables(module, |function, handle| {
        matches!(function.expressions[handle], Expression::Override(_))
    });
    late_initializers::apply(module);
}
