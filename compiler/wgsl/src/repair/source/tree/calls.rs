//! Calls of functions, constructors and built-in functions.

use super::{Meaning, Rewriter, Shape, Value};
use naga::{
    Expression, MathFunction, RelationalFunction, Scalar, TypeInner,
    common::wgsl::TryToWgsl,
    proc::{OverloadSet, Rule},
};
use wgsl_parse::syntax::{FunctionCall, Span};

#[rustfmt::skip]
const MATH: [MathFunction; 77] = {
    use MathFunction::*;
    [
        Abs, Acos, Acosh, Asin, Asinh, Atan, Atan2, Atanh, Ceil, Clamp, Cos, Cosh, CountLeadingZeros, CountOneBits,
        CountTrailingZeros, Cross, Degrees, Determinant, Distance, Dot, Dot4I8Packed, Dot4U8Packed, Exp, Exp2,
        ExtractBits, FaceForward, FirstLeadingBit, FirstTrailingBit, Floor, Fma, Fract, Frexp, InsertBits, InverseSqrt,
        Ldexp, Length, Log, Log2, Max, Min, Mix, Modf, Normalize, Pack2x16float, Pack2x16snorm, Pack2x16unorm,
        Pack4x8snorm, Pack4x8unorm, Pack4xI8, Pack4xI8Clamp, Pack4xU8, Pack4xU8Clamp, Pow, QuantizeToF16, Radians,
        Reflect, Refract, ReverseBits, Round, Saturate, Sign, Sin, Sinh, SmoothStep, Sqrt, Step, Tan, Tanh, Transpose,
        Trunc, Unpack2x16float, Unpack2x16snorm, Unpack2x16unorm, Unpack4x8snorm, Unpack4x8unorm, Unpack4xI8, Unpack4xU8,
    ]
};

/// How the names of functions begin whose result has the type of their first argument, or of what that points to.
const LIKE_THEIR_ARGUMENT: [&str; 6] = ["atomic", "dpd", "fwidth", "quad", "subgroup", "workgroupUniformLoad"];

impl Rewriter<'_> {
    /// Its result is unused, so it is not folded.
    pub(super) fn call_statement(&mut self, call: &FunctionCall) {
        for argument in &call.arguments {
            self.value(argument);
        }
    }

    pub(super) fn call(&mut self, call: &FunctionCall, span: Span) -> Option<Value> {
        let (name, earlier_edits) = (call.ty.ident.name(), self.edits.len());
        let values: Vec<_> = call.arguments.iter().map(|argument| self.value(argument)).collect();
        let known = values.iter().copied().collect::<Option<Vec<_>>>();
        let ty = match self.meaning(&name) {
            Some(Meaning::Function(result)) => return self.evaluator.unknown(result?),
            Some(Meaning::Type(ty, _)) => ty?,
            Some(Meaning::Operand(_)) => return None,
            None if let (Some(ty), _) = self.ty(&call.ty) => ty,
            None if let (None, Some(known)) = (&call.ty.template_args, &known)
                && let Some(ty) = self.evaluator.infer(&name, known) =>
            {
                self.name_array_type(span, ty, known);
                ty
            }
            None => return self.builtin(call, &values, span),
        };
        if let TypeInner::Vector { .. } = self.evaluator[ty] {
            self.spell_out_vectors(&call.arguments, &values, earlier_edits);
        }
        known.and_then(|known| self.evaluator.construct(ty, &known)).or_else(|| self.evaluator.unknown(ty))
    }

    fn builtin(&mut self, call: &FunctionCall, values: &[Option<Value>], span: Span) -> Option<Value> {
        let name = call.ty.ident.name();
        self.complete_subgroups(&name, &call.arguments);
        match (name.as_str(), values) {
            ("bitcast", &[from]) => {
                let to = self.template_type(&call.ty, 0)?;
                from.and_then(|from| self.fold_bitcast(from, to, span)).or_else(|| self.evaluator.unknown(to))
            }
            ("all" | "any", &[Some(only)]) => {
                let fun = if *name == "all" { RelationalFunction::All } else { RelationalFunction::Any };
                self.evaluator.apply(Expression::Relational { fun, argument: only.handle }, &[only])
            }
            ("select", &[Some(reject), Some(accept), condition]) => self.select([reject, accept], condition),
            ("arrayLength", _) => {
                let ty = self.evaluator.ty(TypeInner::Scalar(Scalar::U32));
                self.evaluator.unknown(ty)
            }
            ("atomicCompareExchangeWeak" | "subgroupBallot", _) => None,
            (_, &[Some(first), ..]) if LIKE_THEIR_ARGUMENT.iter().any(|prefix| name.starts_with(prefix)) => {
                self.evaluator.concretize(first).and_then(|first| self.evaluator.unknown(first.ty))
            }
            _ => {
                let function = *MATH.iter().find(|function| function.try_to_wgsl() == Some(&name))?;
                self.math(function, &values.iter().copied().collect::<Option<Vec<_>>>()?, span)
            }
        }
    }

    fn select(&mut self, choices: [Value; 2], condition: Option<Value>) -> Option<Value> {
        let [reject, accept] = self.evaluator.unify(&choices)[..] else { return None };
        let is_sound =
            |value: &Value| matches!(Shape::of_type(&self.evaluator[value.ty]), Some(Shape::Scalar | Shape::Vector(_)));
        match condition.filter(|it| it.is_constant && is_sound(it) && is_sound(&reject) && reject.ty == accept.ty) {
            Some(it) => self.evaluator.apply(
                Expression::Select { condition: it.handle, accept: accept.handle, reject: reject.handle },
                &[it, accept, reject],
            ),
            None => self.evaluator.concretize(reject).and_then(|concrete| self.evaluator.unknown(concrete.ty)),
        }
    }

    fn math(&mut self, fun: MathFunction, written: &[Value], span: Span) -> Option<Value> {
        use MathFunction::{Distance, FaceForward, Frexp, Ldexp, Modf, Reflect, Refract};
        let rule = self.overload(fun, written)?;
        // naga's rules for some functions know no abstract numbers.
        let is_abstract =
            |it: &Value| it.is_constant && self.evaluator[it.ty].scalar().is_some_and(Scalar::is_abstract);
        let stays_abstract = written.iter().all(is_abstract)
            && matches!(fun, Distance | FaceForward | Frexp | Ldexp | Modf | Reflect | Refract);
        let convert = |(&argument, wanted)| match stays_abstract {
            true => self.evaluator.convert(argument, Scalar::ABSTRACT_FLOAT),
            false => {
                let wanted = self.evaluator.resolved(wanted);
                self.evaluator.convert_to(argument, wanted)
            }
        };
        let arguments = written.iter().zip(rule.arguments).map(convert).collect::<Option<Vec<_>>>()?;
        let [arg1, arg2, arg3] = [1, 2, 3].map(|at| arguments.get(at).map(|argument| argument.handle));
        let operation = Expression::Math { fun, arg: arguments[0].handle, arg1, arg2, arg3 };
        match self.evaluator.apply(operation, &arguments) {
            Some(result) if result.is_constant => self.spell_out(result, span),
            result => self.fold_math(fun, &arguments, result, span),
        }
    }

    fn overload(&self, function: MathFunction, arguments: &[Value]) -> Option<Rule> {
        let mut overloads = function.overloads();
        (arguments.len() == function.argument_count()).then_some(())?;
        for (at, argument) in arguments.iter().enumerate() {
            overloads = overloads.arg(at, &self.evaluator[argument.ty], self.evaluator.types());
        }
        (!overloads.is_empty()).then(|| overloads.most_preferred())
    }
}
