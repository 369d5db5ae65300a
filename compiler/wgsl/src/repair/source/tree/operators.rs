//! Binary operators, which bind as in C: naga reads them so where WGSL wants parentheses.

use super::{Rewriter, Value};
use crate::lexer;
use naga::{BinaryOperator, Expression as Operation, Literal, Scalar, TypeInner};
use std::{iter::Peekable, vec};
use wgsl_parse::syntax::{BinaryExpression, Expression, ExpressionNode, Span};

/// Loosest first.
const LEVELS: [&[(&str, BinaryOperator)]; 10] = {
    use BinaryOperator::*;
    [
        &[("||", LogicalOr)],
        &[("&&", LogicalAnd)],
        &[("|", InclusiveOr)],
        &[("^", ExclusiveOr)],
        &[("&", And)],
        &[("==", Equal), ("!=", NotEqual)],
        &[("<", Less), ("<=", LessEqual), (">", Greater), (">=", GreaterEqual)],
        &[("<<", ShiftLeft), (">>", ShiftRight)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Modulo)],
    ]
};

/// An operator, its place among the [`LEVELS`], and the operand after it.
type Step<'a> = (BinaryOperator, usize, &'a ExpressionNode);

impl Rewriter<'_> {
    pub(super) fn operations(&mut self, binary: &BinaryExpression) -> Option<Value> {
        let (mut operands, mut unread) = (Vec::new(), vec![&binary.right, &binary.left]);
        while let Some(next) = unread.pop() {
            match next.node() {
                Expression::Binary(binary) => unread.extend([&binary.right, &binary.left]),
                _ => operands.push(next),
            }
        }
        let step = |(left, &right): (&&ExpressionNode, &&'_ ExpressionNode)| {
            self.split_double_minus(right.span());
            let symbol: String =
                lexer::tokens(&self.source[left.span().end..right.span().start]).map(|it| it.text).collect();
            let mut all = LEVELS.iter().enumerate().flat_map(|(level, these)| these.iter().map(move |it| (level, it)));
            all.find(|(_, it)| it.0 == symbol).map(|(level, it)| (it.1, level))
        };
        let operators = operands.iter().zip(&operands[1..]).map(step).collect::<Option<Vec<_>>>()?;
        let steps: Vec<Step> =
            operators.into_iter().zip(&operands[1..]).map(|((op, level), &it)| (op, level, it)).collect();
        self.climb(operands[0], &mut steps.into_iter().peekable(), 0).0
    }

    /// Takes the steps that bind at least as tightly as the level `least`.
    fn climb(
        &mut self,
        first: &ExpressionNode,
        steps: &mut Peekable<vec::IntoIter<Step>>,
        least: usize,
    ) -> (Option<Value>, Span) {
        let (mut left, mut span) = (self.value(first), first.span());
        while let Some((op, level, next)) = steps.next_if(|step| step.1 >= least) {
            let decisive = Literal::Bool(op == BinaryOperator::LogicalOr);
            let is_decided =
                is_logical(op) && left.and_then(|left| self.evaluator.literals(left)) == Some(vec![decisive]);
            let (right, end) =
                self.needing_value(self.needs_value && !is_decided, |this| this.climb(next, steps, level + 1));
            span = span.extend(end);
            left = match left.zip(right) {
                // The right side may have no value.
                Some(_) if is_decided && self.needs_value => left,
                both => both.and_then(|(left, right)| self.operate(op, left, right, span)),
            };
        }
        (left, span)
    }

    fn operate(&mut self, op: BinaryOperator, left: Value, right: Value, span: Span) -> Option<Value> {
        let operands = match op {
            BinaryOperator::ShiftRight if let Some(shifted) = self.shift_abstract(left, right, span) => {
                return Some(shifted);
            }
            BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => {
                let left = if right.is_constant { left } else { self.evaluator.concretize(left)? };
                vec![left, self.evaluator.convert(right, Scalar::U32)?]
            }
            _ => self.evaluator.unify(&[left, right]),
        };
        let operation = Operation::Binary { op, left: operands[0].handle, right: operands[1].handle };
        let result = self.evaluator.apply(operation, &operands)?;
        match (&self.evaluator[result.ty], &self.evaluator[right.ty]) {
            // In a function, naga takes these for run-time values.
            _ if is_logical(op) => self.spell_out(result, span).or(Some(result)),
            // naga's type rule expects a scalar beside a vector to have been widened.
            (TypeInner::Scalar(_), TypeInner::Vector { .. }) => self.evaluator.unknown(operands[1].ty),
            _ => Some(result),
        }
    }
}

fn is_logical(op: BinaryOperator) -> bool {
    matches!(op, BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr)
}
