//! naga cannot evaluate some built-in functions at compile time, so it refuses them in a `const`
//! and leaves their abstract results unconverted. Such a call becomes its value.

mod bits;
mod floats;

use super::tree::{Rewriter, Shape, Value, concrete};
use crate::problem::Problem;
use naga::{Handle, Literal, MathFunction, Scalar, ScalarKind, StructMember, Type, TypeInner, common::wgsl::TryToWgsl};
use wgsl_parse::syntax::Span;

/// How a member of the result of `frexp` or `modf` comes from the argument.
type Part = fn(f64) -> f64;

impl Rewriter<'_> {
    /// `result` has the type that naga gives the call.
    pub fn fold_math(
        &mut self,
        function: MathFunction,
        arguments: &[Value],
        result: Option<Value>,
        span: Span,
    ) -> Option<Value> {
        let first = arguments[0].ty;
        let numbers = arguments.iter().map(|&argument| self.numbers(argument)).collect::<Option<Vec<_>>>();
        let ty = match function {
            MathFunction::Frexp | MathFunction::Modf => {
                return self.split(function, arguments[0], numbers.map(|numbers| numbers.concat()), span);
            }
            MathFunction::Ldexp => first,
            _ => result?.ty,
        };
        let name = function.try_to_wgsl()?;
        let computed = numbers.and_then(|numbers| match Shape::of_type(&self.evaluator[first])? {
            _ if name.contains("pack") => Some(bits::repack(name, &numbers[0])),
            shape => floats::evaluate(function, &numbers, shape),
        });
        computed.and_then(|numbers| self.fold(name, ty, &numbers, span)).or(result)
    }

    pub fn fold_bitcast(&mut self, from: Value, to: Handle<Type>, span: Span) -> Option<Value> {
        let (size, target) = self.evaluator[to].vector_size_and_scalar()?;
        let (from_size, source) = self.evaluator[from.ty].vector_size_and_scalar()?;
        // Only `bitcast<u32>` takes an abstract integer that is too large for `i32`.
        let unsigned = (source == Scalar::ABSTRACT_INT && target == Scalar::U32 && size == from_size)
            .then(|| self.evaluator.convert(from, Scalar::U32));
        let from = unsigned.flatten().or_else(|| self.evaluator.concretize(from))?;
        let (numbers, count) = (self.numbers(from)?, size.map_or(1, |size| size as usize));
        let numbers = bits::cast(&numbers, self.evaluator[from.ty].scalar()?, target, count)?;
        self.fold("bitcast", to, &numbers, span)
    }

    /// The member of a struct in the source is concrete, where that of a folded result may be abstract.
    pub fn fold_result_member(&mut self, whole: Value, member: Option<Value>, span: Span) {
        if let (None, Some(member)) = (&self.evaluator.types()[whole.ty].name, member) {
            self.spell_out(member, span);
        }
    }

    /// naga makes 0 of a negative abstract integer that is shifted right by 64 or more.
    pub fn shift_abstract(&mut self, number: Value, amount: Value, span: Span) -> Option<Value> {
        let (numbers, amounts) = (self.evaluator.literals(number)?, self.evaluator.convert(amount, Scalar::U32)?);
        let amounts = self.evaluator.literals(amounts).filter(|amounts| amounts.len() == numbers.len())?;
        let shift = |pair| match pair {
            (Literal::AbstractInt(number), Literal::U32(by)) => {
                self.evaluator.literal(Literal::AbstractInt(number >> by.min(63)))
            }
            _ => None,
        };
        let shifted = numbers.into_iter().zip(amounts).map(shift).collect::<Option<Vec<_>>>()?;
        self.evaluator.construct(number.ty, &shifted).and_then(|value| self.spell_out(value, span))
    }

    /// The built-in result types have no constructor, so one with the same members stands in. Returns its name.
    pub fn declare_result_struct(&mut self, ty: Handle<Type>) -> Option<String> {
        let TypeInner::Struct { members, .. } = self.evaluator[ty].clone() else { return None };
        let spell = |member: StructMember| {
            let ty = self.evaluator.with_scalar(member.ty, concrete(self.evaluator[member.ty].scalar()?))?;
            Some(format!("{}: {}", member.name?, self.evaluator.spell_type(ty)))
        };
        let members = members.into_iter().map(spell).collect::<Option<Vec<_>>>()?.join(", ");
        let name = format!("shaderd {members}").replace([':', '>', ','], "").replace([' ', '<'], "_");
        self.declare(format!("struct {name} {{ {members} }}"));
        Some(name)
    }

    /// `frexp` and `modf`.
    fn split(
        &mut self,
        function: MathFunction,
        argument: Value,
        numbers: Option<Vec<f64>>,
        span: Span,
    ) -> Option<Value> {
        let float = argument.ty;
        let integer = if self.evaluator[float].scalar()?.is_abstract() { Scalar::ABSTRACT_INT } else { Scalar::I32 };
        let members: [(&str, _, Part); 2] = match function {
            MathFunction::Modf => [("fract", float, f64::fract), ("whole", float, f64::trunc)],
            _ => [
                ("fract", float, floats::significand),
                ("exp", self.evaluator.with_scalar(float, integer)?, floats::exponent),
            ],
        };
        let declared =
            members.map(|(name, ty, _)| StructMember { name: Some(name.into()), ty, binding: None, offset: 0 });
        let ty = self.evaluator.structure(None, declared.into());
        let Some(numbers) = numbers else {
            if function == MathFunction::Frexp {
                self.widen_frexp(span, argument, ty);
            }
            return self.evaluator.unknown(ty);
        };
        let [first, second] =
            members.map(|(_, ty, part)| self.value_of(ty, &numbers.iter().copied().map(part).collect::<Vec<_>>()));
        let parts = [first?, second?];
        // Elsewhere it keeps naga's type, which the results of other calls have.
        if self.needs_value {
            let [first, second] = parts.map(|part| self.evaluator.spell(part));
            let name = self.declare_result_struct(ty)?;
            self.replace(span.range(), format!("{name}({}, {})", first?, second?));
        } else if function == MathFunction::Frexp {
            self.widen_frexp(span, argument, ty);
        }
        self.evaluator.construct(ty, &parts)
    }

    /// Where WGSL does not need the value yet, a call without one is left for run time.
    fn fold(&mut self, name: &str, ty: Handle<Type>, numbers: &[f64], span: Span) -> Option<Value> {
        let value = self.value_of(ty, numbers);
        if value.is_none() && self.needs_value {
            let problem = Problem::new(format!("`{name}` has no value for these constant arguments"));
            self.refuse(problem.with_help("every result must be finite and in range"), span);
        }
        self.spell_out(value?, span)
    }

    /// Column by column. An `f64` holds each exactly.
    fn numbers(&mut self, value: Value) -> Option<Vec<f64>> {
        let number = |literal| match literal {
            Literal::AbstractFloat(number) | Literal::F64(number) => Some(number),
            Literal::AbstractInt(number) => Some(number as f64),
            Literal::F32(number) => Some(number.into()),
            Literal::F16(number) => Some(number.into()),
            Literal::I32(number) => Some(number.into()),
            Literal::U32(number) => Some(number.into()),
            _ => None,
        };
        self.evaluator.literals(value)?.into_iter().map(number).collect()
    }

    fn value_of(&mut self, ty: Handle<Type>, numbers: &[f64]) -> Option<Value> {
        let is_float = matches!(self.evaluator[ty].scalar_kind()?, ScalarKind::Float | ScalarKind::AbstractFloat);
        let literal = |&number: &f64| {
            let literal = if is_float { Literal::AbstractFloat(number) } else { Literal::AbstractInt(number as i64) };
            self.evaluator.literal(literal).filter(|_| number.is_finite())
        };
        let scalars = numbers.iter().map(literal).collect::<Option<Vec<_>>>()?;
        self.evaluator.construct(ty, &scalars).filter(|value| value.is_constant)
    }
}
