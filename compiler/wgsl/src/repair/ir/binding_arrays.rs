//! naga clamps the index into every `binding_array` or into none, and cannot do it for one without a length.
//! In an array of buffers it also measures a run-time array at the index before clamping.
//! So these indices are clamped here, and naga is told to leave them alone.

use super::walk;
use naga::{
    AddressSpace, Arena, BinaryOperator, Expression, Handle, Literal, MathFunction, Module, Scalar, Span, TypeInner,
    proc::IndexableLength,
    valid::{FunctionInfo, ModuleInfo},
};

/// naga has one setting for the indices of an array of buffers and for those inside any buffer.
pub fn clamps_buffers(module: &Module) -> bool {
    spaces(module).any(|space| space != AddressSpace::Handle)
}

/// Whether it changed the module.
pub fn apply(module: &mut Module, info: &ModuleInfo) -> bool {
    if spaces(module).next().is_none() {
        return false;
    }
    let in_buffers = clamps_buffers(module);
    let lengths: Vec<Vec<_>> = (walk::each_function(module).zip(walk::infos(module, info)))
        .map(|(function, info)| {
            function.expressions.iter().map(|(_, it)| length(it, in_buffers, module, info)).collect()
        })
        .collect();
    for (function, lengths) in walk::functions(module).zip(lengths) {
        let mut lengths = lengths.into_iter();
        walk::rebuild(function, |expression, span, arena| {
            let clamped = match (lengths.next().flatten(), expression) {
                (Some(length), Expression::Access { base, index }) => clamp(base, index, length, arena, span),
                (Some(length @ IndexableLength::Dynamic), Expression::AccessIndex { base, index }) => {
                    let index = arena.append(Expression::Literal(Literal::U32(index)), span);
                    clamp(base, index, length, arena, span)
                }
                (_, expression) => expression,
            };
            arena.append(clamped, span)
        });
    }
    true
}

fn spaces(module: &Module) -> impl Iterator<Item = AddressSpace> {
    let globals = module.global_variables.iter().map(|(_, global)| global);
    globals.filter(|global| matches!(module.types[global.ty].inner, TypeInner::BindingArray { .. })).map(|it| it.space)
}

/// The length of what an expression indexes, where that is ours to heed and the shader can learn it.
fn length(expression: &Expression, in_buffers: bool, module: &Module, info: &FunctionInfo) -> Option<IndexableLength> {
    let (Expression::Access { base, .. } | Expression::AccessIndex { base, .. }) = *expression else { return None };
    let ty = info[base].ty.inner_with(&module.types);
    let held = if let TypeInner::Pointer { base, .. } = *ty { &module.types[base].inner } else { ty };
    let length = || ty.indexable_length_resolved(module).ok();
    match (held, ty.pointer_space()) {
        (TypeInner::BindingArray { .. }, _) => length().filter(|length| matches!(length, IndexableLength::Known(_))),
        (_, Some(AddressSpace::Storage { .. } | AddressSpace::Uniform)) if in_buffers => length(),
        _ => None,
    }
}

fn clamp(
    base: Handle<Expression>,
    index: Handle<Expression>,
    length: IndexableLength,
    arena: &mut Arena<Expression>,
    span: Span,
) -> Expression {
    let mut add = |expression| arena.append(expression, span);
    let last = match length {
        IndexableLength::Known(length) => add(Expression::Literal(Literal::U32(length - 1))),
        IndexableLength::Dynamic => {
            let (left, right) = (add(Expression::ArrayLength(base)), add(Expression::Literal(Literal::U32(1))));
            add(Expression::Binary { op: BinaryOperator::Subtract, left, right })
        }
    };
    let arg = add(Expression::As { expr: index, target: Scalar::U32 });
    let index = add(Expression::Math { fun: MathFunction::Min, arg, arg1: Some(last), arg2: None, arg3: None });
    Expression::Access { base, index }
}
