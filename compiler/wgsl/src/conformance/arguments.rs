//! Operations whose constant operands are out of range, and texture functions in forms that WGSL lacks.

use super::visit_statements;
use crate::{problem::Problem, walk::each_function};
use naga::{
    Arena, BinaryOperator, Expression, Function, GatherMode, Handle, ImageClass, ImageDimension, ImageQuery, Literal,
    MathFunction, Module, SampleLevel, Scalar, ScalarKind, Statement, TypeInner, front::Typifier, proc::ResolveContext,
};

const LARGEST_F16: f64 = 65504.0;
const LARGEST_SUBGROUP: f64 = 128.0;

/// A cause, and the next step.
type Fault = (&'static str, &'static str);
const CHANGE_IT: &str = "correct the constant";
const NOT_FINITE: &str = "a constant cannot be infinite or NaN";

/// The expressions of a function, or of the module's initializers.
#[derive(Clone, Copy)]
struct Code<'a> {
    module: &'a Module,
    function: Option<&'a Function>,
}

pub fn check(module: &Module, source: &str, problems: &mut Vec<Problem>) {
    let mut report = |fault: Option<Fault>, span| {
        problems.extend(fault.map(|(cause, help)| Problem::new(cause).at(span).with_help(help)));
    };
    let has_atomics = module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::Atomic(_)));
    for function in each_function(module).map(Some).chain([None]) {
        let (code, mut types) = (Code { module, function }, Typifier::new());
        for (handle, expression) in code.expressions().iter() {
            let span = code.expressions().get_span(handle);
            report(code.arithmetic(expression, &mut types).or_else(|| code.texture(expression)), span);
        }
        if let Some(function) = function {
            visit_statements(&function.body, &mut |statement, span| {
                // naga makes one statement of both.
                let is_assignment = || span.to_range().is_some_and(|at| !source[at].starts_with("atomicStore"));
                let store =
                    if has_atomics && is_assignment() { code.atomic_store(statement, &mut types) } else { None };
                report(store.or_else(|| code.subgroup(statement)), span);
            });
        }
    }
}

impl<'a> Code<'a> {
    fn arithmetic(self, expression: &Expression, types: &mut Typifier) -> Option<Fault> {
        use {BinaryOperator::*, MathFunction::*};
        let (is_wrong, cause) = match *expression {
            Expression::Literal(Literal::F16(value)) => (!value.is_finite(), "this constant does not fit `f16`"),
            Expression::Literal(Literal::F32(value)) => (!value.is_finite(), "this constant does not fit `f32`"),
            Expression::Binary { op: Divide | Modulo, right, .. } => (
                self.any(right, |divisor| divisor == 0.0) && self.scalar(right, types)?.kind != ScalarKind::Float,
                "this divides an integer by zero",
            ),
            Expression::Binary { op: ShiftLeft | ShiftRight, right, .. } if self.function.is_none() => {
                (self.any(right, |amount| amount >= 32.0), "this shifts by 32 bits or more")
            }
            Expression::Math { fun: Clamp, arg1: Some(low), arg2: Some(high), .. } => {
                (self.any_pair(low, high, |low, high| low > high)?, "`clamp` has a low bound above its high one")
            }
            Expression::Math { fun: SmoothStep, arg: low, arg1: Some(high), .. } => {
                (self.any_pair(low, high, |low, high| low == high)?, "`smoothstep` has two equal edges")
            }
            Expression::Math { fun: Ldexp, arg, arg1: Some(exponent), .. } => {
                let largest = self.constant(exponent)?.into_iter().fold(0.0, f64::max);
                let is_wrong = largest > 128.0 || largest > 16.0 && self.scalar(arg, types)? == Scalar::F16;
                (is_wrong, "`ldexp` has an exponent above 128, or above 16 for `f16`")
            }
            Expression::Math { fun: Pack2x16float | QuantizeToF16, arg, .. } => {
                (self.any(arg, |value| value.abs() > LARGEST_F16), "this constant does not fit `f16`")
            }
            Expression::Math { fun: Unpack2x16float, arg, .. } => (self.any(arg, has_unbounded_f16), NOT_FINITE),
            Expression::Bitcast { expr, ty } => {
                let test = match self.module.types[ty].inner.scalar()? {
                    Scalar::F32 => |bits| !f32::from_bits(bits as i64 as u32).is_finite(),
                    Scalar::F16 => has_unbounded_f16,
                    _ => return None,
                };
                (self.any(expr, test) && self.scalar(expr, types)?.kind != ScalarKind::Float, NOT_FINITE)
            }
            _ => return None,
        };
        is_wrong.then_some((cause, CHANGE_IT))
    }

    fn texture(self, expression: &Expression) -> Option<Fault> {
        const OTHER_FORM: &str = "use a function that this kind of texture has";
        match *expression {
            Expression::ImageSample { offset: Some(offset), .. }
                if self.any(offset, |texels| !(-8.0..=7.0).contains(&texels)) =>
            {
                Some(("a texel offset must be from -8 to 7", "add it to the coordinates instead"))
            }
            Expression::ImageSample { image, offset, level, clamp_to_edge, .. } => {
                let has_gradients = matches!(level, SampleLevel::Gradient { .. });
                match self.image(image)? {
                    (ImageDimension::D1, _) if offset.is_some() || has_gradients => {
                        Some(("a 1D texture takes no offset or gradients", OTHER_FORM))
                    }
                    (_, ImageClass::Depth { .. }) if has_gradients => {
                        Some(("a depth texture takes no gradients", OTHER_FORM))
                    }
                    (_, ImageClass::External) if !clamp_to_edge => {
                        Some(("an external texture cannot be sampled this way", "use `textureSampleBaseClampToEdge`"))
                    }
                    _ => None,
                }
            }
            Expression::ImageQuery { image, query: ImageQuery::NumLevels | ImageQuery::Size { level: Some(_) } } => {
                (self.image(image)?.1 == ImageClass::External)
                    .then_some(("an external texture has no levels", OTHER_FORM))
            }
            _ => None,
        }
    }

    fn atomic_store(self, statement: &Statement, types: &mut Typifier) -> Option<Fault> {
        let &Statement::Store { pointer, .. } = statement else { return None };
        let is_atomic = self.type_of(pointer, types)?.is_atomic_pointer(&self.module.types);
        is_atomic.then_some(("an atomic cannot be assigned to", "use `atomicStore`"))
    }

    fn subgroup(self, statement: &Statement) -> Option<Fault> {
        use GatherMode::*;
        let (lane, count, cause) = match *statement {
            Statement::SubgroupGather { mode: QuadBroadcast(lane), .. } => (lane, 4.0, "a quad has invocations 0 to 3"),
            Statement::SubgroupGather {
                mode: Broadcast(lane) | Shuffle(lane) | ShuffleDown(lane) | ShuffleUp(lane) | ShuffleXor(lane),
                ..
            } => (lane, LARGEST_SUBGROUP, "a subgroup has at most invocations 0 to 127"),
            _ => return None,
        };
        self.any(lane, |lane| !(0.0..count).contains(&lane)).then_some((cause, CHANGE_IT))
    }

    fn expressions(self) -> &'a Arena<Expression> {
        self.function.map_or(&self.module.global_expressions, |function| &function.expressions)
    }

    fn any(self, operand: Handle<Expression>, test: impl Fn(f64) -> bool) -> bool {
        self.constant(operand).is_some_and(|components| components.into_iter().any(test))
    }

    fn any_pair(self, a: Handle<Expression>, b: Handle<Expression>, test: fn(f64, f64) -> bool) -> Option<bool> {
        Some(self.constant(a)?.into_iter().zip(self.constant(b)?).any(|(a, b)| test(a, b)))
    }

    /// The components of a constant scalar or vector. A `let` is no constant, whatever it holds.
    fn constant(self, operand: Handle<Expression>) -> Option<Vec<f64>> {
        if self.function.is_some_and(|function| function.named_expressions.contains_key(&operand)) {
            return None;
        }
        match self.expressions()[operand] {
            Expression::Literal(Literal::F32(value)) => Some(vec![value.into()]),
            Expression::Literal(Literal::F16(value)) => Some(vec![value.into()]),
            Expression::Literal(Literal::I32(value)) => Some(vec![value.into()]),
            Expression::Literal(Literal::U32(value)) => Some(vec![value.into()]),
            Expression::Constant(named) => Self { function: None, ..self }.constant(self.module.constants[named].init),
            Expression::ZeroValue(ty) => {
                let (size, _) = self.module.types[ty].inner.vector_size_and_scalar()?;
                Some(vec![0.0; size.map_or(1, |size| size as usize)])
            }
            Expression::Splat { size, value } => Some(self.constant(value)?.repeat(size as usize)),
            Expression::Compose { ref components, .. } => {
                components.iter().map(|&part| self.constant(part)).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            _ => None,
        }
    }

    fn scalar(self, operand: Handle<Expression>, types: &mut Typifier) -> Option<Scalar> {
        self.type_of(operand, types)?.scalar()
    }

    fn type_of(self, operand: Handle<Expression>, types: &mut Typifier) -> Option<TypeInner> {
        let no_locals = Arena::new();
        let locals = self.function.map_or(&no_locals, |function| &function.local_variables);
        let parameters = self.function.map_or(&[][..], |function| &function.arguments);
        types.grow(operand, self.expressions(), &ResolveContext::with_locals(self.module, locals, parameters)).ok()?;
        Some(types.get(operand, &self.module.types).clone())
    }

    fn image(self, image: Handle<Expression>) -> Option<(ImageDimension, ImageClass)> {
        let ty = match self.expressions()[image] {
            Expression::GlobalVariable(global) => self.module.global_variables[global].ty,
            Expression::FunctionArgument(index) => self.function?.arguments[index as usize].ty,
            _ => return None,
        };
        if let TypeInner::Image { dim, class, .. } = self.module.types[ty].inner { Some((dim, class)) } else { None }
    }
}

/// Whether either half of an integer has the bits of an infinite `f16` or a NaN.
fn has_unbounded_f16(bits: f64) -> bool {
    [0, 16].into_iter().any(|shift| !half::f16::from_bits((bits as i64 >> shift) as u16).is_finite())
}
