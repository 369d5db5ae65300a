//! Expressions other than calls.

use super::{Form, Meaning, Operand, Rewriter, Value};
use crate::{
    lexer::Token,
    repair::source::swizzle_assignment::{self, Swizzle},
    syntax,
};
use naga::{Expression as Operation, Literal, Scalar, SwizzleComponent, TypeInner};
use wgsl_parse::syntax::{
    Expression, ExpressionNode, IndexingExpression, LiteralExpression, NamedComponentExpression, Span, UnaryExpression,
    UnaryOperator,
};

impl Rewriter<'_> {
    pub(super) fn operand(&mut self, expression: &ExpressionNode) -> Operand {
        self.operand_at(expression, expression.span())
    }

    fn operand_at(&mut self, expression: &Expression, span: Span) -> Operand {
        let value = match expression {
            Expression::Parenthesized(inner) => return self.operand(&inner.expression),
            Expression::TypeOrIdentifier(name) => match self.meaning(&name.ident.name()) {
                Some(Meaning::Operand(operand)) => return operand,
                _ => None,
            },
            Expression::NamedComponent(member) => return self.member(member, span),
            Expression::Indexing(indexing) => return self.element(indexing),
            Expression::Unary(unary) => return self.unary(unary),
            Expression::Literal(literal) => self.literal(*literal, span),
            Expression::Binary(binary) => self.operations(binary),
            Expression::FunctionCall(call) => self.call(call, span),
        };
        Operand { value, form: Form::Value }
    }

    pub(super) fn value(&mut self, expression: &ExpressionNode) -> Option<Value> {
        self.operand(expression).value
    }

    /// The value of a size, an attribute's argument or the like.
    pub fn whole_number(&mut self, expression: &ExpressionNode) -> Option<u32> {
        let value = self.needing_value(true, |this| this.value(expression))?;
        match self.evaluator.literals(value)?[..] {
            [Literal::AbstractInt(number)] => number.try_into().ok(),
            [Literal::I32(number)] => number.try_into().ok(),
            [Literal::U32(number)] => Some(number),
            _ => None,
        }
    }

    fn literal(&mut self, literal: LiteralExpression, span: Span) -> Option<Value> {
        let text = &self.source[span.range()];
        if (Token { text, start: span.start }).is_hex_float() {
            self.convert_hex_half(span);
            return self.hex_float(text);
        }
        self.evaluator.literal(match literal {
            _ if text.starts_with('"') => return None,
            LiteralExpression::Bool(truth) => Literal::Bool(truth),
            LiteralExpression::AbstractInt(number) => Literal::AbstractInt(number),
            LiteralExpression::AbstractFloat(number) => Literal::AbstractFloat(number),
            LiteralExpression::I32(number) => Literal::I32(number),
            LiteralExpression::U32(number) => Literal::U32(number),
            LiteralExpression::I64(number) => Literal::I64(number),
            LiteralExpression::U64(number) => Literal::U64(number),
            LiteralExpression::F16(number) => Literal::F16(half::f16::from_f32(number)),
            LiteralExpression::F32(number) => Literal::F32(number),
            LiteralExpression::F64(number) => Literal::F64(number),
        })
    }

    /// The tree's parser misreads these, so naga's does it.
    fn hex_float(&mut self, text: &str) -> Option<Value> {
        let suffixes = [("lf", Scalar::F64), ("f", Scalar::F32), ("h", Scalar::F16)];
        let suffixed = suffixes.iter().find_map(|&(suffix, scalar)| Some((text.strip_suffix(suffix)?, scalar)));
        let (digits, scalar) = suffixed.filter(|_| text.contains(['p', 'P'])).unwrap_or((text, Scalar::ABSTRACT_FLOAT));
        let module = naga::front::wgsl::parse_str(&format!("enable wgpu_f64; const x: f64 = {digits};")).ok()?;
        let (_, &Operation::Literal(Literal::F64(number))) = module.global_expressions.iter().next()? else {
            return None;
        };
        let exact = self.evaluator.literal(Literal::AbstractFloat(number))?;
        self.evaluator.convert(exact, scalar)
    }

    fn member(&mut self, member: &NamedComponentExpression, span: Span) -> Operand {
        let base_span = syntax::base_span(self.source, &member.base);
        let (base, name) = (self.operand_at(&member.base, base_span), member.component.name());
        if let Some(whole) = base.value
            && let TypeInner::Struct { members, .. } = &self.evaluator[whole.ty]
        {
            let index = members.iter().position(|member| member.name.as_ref() == Some(&name));
            let value = index.and_then(|index| self.evaluator.part(whole, index as u32));
            self.fold_result_member(whole, value, span);
            return Operand { value, form: base.form.of_a_part() };
        }
        let components = swizzle_assignment::components(&name);
        let value = base.value.zip(components).and_then(|(vector, components)| self.swizzle(vector, &components));
        let form = match Swizzle::of(&base.form, base_span, &name) {
            _ if base.value.is_some() && value.is_none() => Form::Value,
            Some(swizzle) => Form::Swizzle(swizzle),
            None if name.len() > 1 && swizzle_assignment::components(&name).is_some() => Form::Value,
            None => base.form.of_a_part(),
        };
        Operand { value, form }
    }

    fn swizzle(&mut self, vector: Value, components: &[usize]) -> Option<Value> {
        let TypeInner::Vector { size, .. } = self.evaluator[vector.ty] else { return None };
        let mut pattern = [SwizzleComponent::X; 4];
        for (slot, &component) in pattern.iter_mut().zip(components) {
            *slot = *SwizzleComponent::XYZW[..size as usize].get(component)?;
        }
        match naga::proc::vector_sizes().find(|&size| size as usize == components.len()) {
            Some(size) => self.evaluator.apply(Operation::Swizzle { size, vector: vector.handle, pattern }, &[vector]),
            None => self.evaluator.part(vector, pattern[0].index()),
        }
    }

    fn element(&mut self, indexing: &IndexingExpression) -> Operand {
        let base = self.operand_at(&indexing.base, syntax::base_span(self.source, &indexing.base));
        let index = self.value(&indexing.index);
        let value = base.value.and_then(|whole| match index.filter(|index| index.is_constant && whole.is_constant) {
            Some(index) => {
                let index = self.evaluator.concretize(index)?;
                self.evaluator.apply(Operation::Access { base: whole.handle, index: index.handle }, &[whole, index])
            }
            None => {
                let first = self.evaluator.part(whole, 0).and_then(|first| self.evaluator.concretize(first))?;
                self.evaluator.unknown(first.ty)
            }
        });
        let form = match base.form {
            Form::Swizzle(swizzle) => swizzle.at(indexing.index.span()).map_or(Form::Value, Form::Swizzle),
            form => form.of_a_part(),
        };
        Operand { value, form }
    }

    fn unary(&mut self, unary: &UnaryExpression) -> Operand {
        let Operand { value, form } = self.operand(&unary.operand);
        let op = match (unary.operator, form) {
            (UnaryOperator::AddressOf, Form::Reference) => return Operand { value, form: Form::Pointer },
            (UnaryOperator::Indirection, Form::Pointer) => return Operand { value, form: Form::Reference },
            (UnaryOperator::AddressOf | UnaryOperator::Indirection, _) => return Operand::default(),
            (UnaryOperator::Negation, _) => naga::UnaryOperator::Negate,
            (UnaryOperator::LogicalNegation, _) => naga::UnaryOperator::LogicalNot,
            (UnaryOperator::BitwiseComplement, _) => naga::UnaryOperator::BitwiseNot,
        };
        let value = value.and_then(|it| self.evaluator.apply(Operation::Unary { op, expr: it.handle }, &[it]));
        Operand { value, form: Form::Value }
    }
}

impl Form {
    fn of_a_part(&self) -> Self {
        if matches!(self, Self::Reference | Self::Pointer) { Self::Reference } else { Self::Value }
    }
}
