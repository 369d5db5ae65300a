//! Arithmetic whose result WGSL defines, and that naga writes for GLSL with another result or none.

use crate::refusal::Refusal;
use naga::{
    Arena, BinaryOperator, Expression, Handle, Literal, MathFunction, Module, Scalar, ScalarKind, Span, Type,
    UniqueArena, VectorSize, valid::FunctionInfo,
};
use shaderd_wgsl::walk;

/// The floats nearest to the ends of each integer type, from inside.
const SIGNED_RANGE: [f32; 2] = [-2_147_483_648.0, 2_147_483_520.0];
const UNSIGNED_RANGE: [f32; 2] = [0.0, 4_294_967_040.0];

type Shape = (Option<VectorSize>, Scalar);

pub fn with_defined_results(mut module: Module) -> Result<Module, Refusal> {
    let info = super::analyse(&module)?;
    let (infos, types) = (walk::infos(&module, &info), module.types.clone());
    for (function, info) in walk::functions(&mut module).zip(infos) {
        let mut shapes = shapes(function, info, &types).into_iter();
        walk::rebuild(function, |mut expression, span, arena| {
            if let Some(shape) = shapes.next().flatten() {
                mend(&mut expression, shape, arena, span);
            }
            arena.append(expression, span)
        });
    }
    Ok(module)
}

/// For each expression, that of the operand which may need mending.
fn shapes(function: &naga::Function, info: &FunctionInfo, types: &UniqueArena<Type>) -> Vec<Option<Shape>> {
    let shape = |(_, expression): (_, &Expression)| {
        let operand = match *expression {
            Expression::Math { fun: MathFunction::Abs, arg, .. } => arg,
            Expression::As { expr, .. } => expr,
            Expression::Binary { op: BinaryOperator::Divide | BinaryOperator::Modulo, right, .. } => right,
            _ => return None,
        };
        info[operand]
            .ty
            .inner_with(types)
            .vector_size_and_scalar()
            .filter(|_| !walk::is_fixed(operand, &function.expressions))
    };
    function.expressions.iter().map(shape).collect()
}

fn mend(expression: &mut Expression, (size, scalar): Shape, arena: &mut Arena<Expression>, span: Span) {
    let mut splat = |literal| -> Handle<Expression> {
        let value = arena.append(Expression::Literal(literal), span);
        size.map_or(value, |size| arena.append(Expression::Splat { size, value }, span))
    };
    match (expression, scalar.kind) {
        // GLSL has no `abs` for these, and would go by way of a float.
        (Expression::Math { fun, arg, arg1, .. }, ScalarKind::Uint) => (*fun, *arg1) = (MathFunction::Max, Some(*arg)),
        (Expression::As { expr, target: target @ (Scalar::I32 | Scalar::U32) }, _) if scalar == Scalar::F32 => {
            let range = if *target == Scalar::I32 { SIGNED_RANGE } else { UNSIGNED_RANGE };
            let [arg1, arg2] = range.map(|end| Some(splat(Literal::F32(end))));
            *expr =
                arena.append(Expression::Math { fun: MathFunction::Clamp, arg: *expr, arg1, arg2, arg3: None }, span);
        }
        (Expression::Binary { right, .. }, ScalarKind::Sint | ScalarKind::Uint) => {
            let (Some(zero), Some(one)) = (Literal::zero(scalar), Literal::one(scalar)) else { return };
            let [zero, one] = [zero, one].map(&mut splat);
            let condition =
                arena.append(Expression::Binary { op: BinaryOperator::Equal, left: *right, right: zero }, span);
            *right = arena.append(Expression::Select { condition, accept: one, reject: *right }, span);
        }
        _ => {}
    }
}
