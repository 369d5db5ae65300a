//! An expression of a wanted type.

use super::Maker;
use crate::buffers::WORDS;
use crate::operations::{Operation, Shape, named};
use crate::tree::{Expression, Form, Function, Home};
use crate::types::{BOOL, F32, I32, Kind, Leaf, ONE, Scalar, Type, Value};
use std::rc::Rc;

const ATOMICS: [(&str, Option<&str>); 5] =
    [("Add", Some("+")), ("Min", Some("min")), ("Max", Some("max")), ("Xor", Some("^")), ("Exchange", None)];

impl Maker {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> Expression {
        loop {
            let made = if depth == 0 { self.shallow(ty) } else { self.deep(ty, depth - 1) };
            if let Some(expression) = made.filter(|expression| self.compiles(expression)) {
                return expression;
            }
        }
    }

    pub(super) fn constant(&mut self, ty: &Type, depth: usize) -> Expression {
        self.nested(|maker| {
            maker.scope.wants_constant = true;
            maker.argument(ty, depth)
        })
    }

    /// For a context that fixes the type.
    pub(super) fn argument(&mut self, ty: &Type, depth: usize) -> Expression {
        let value = self.expression(ty, depth);
        if self.is_wgsl() && self.one_in(2) { Form::Abstract.of(ty, [value]) } else { value }
    }

    /// A compiler evaluates constants even in code that never runs. It also refuses an operation that its constant
    /// operands alone make an error, such as a division by zero.
    pub(super) fn compiles(&mut self, expression: &Expression) -> bool {
        let (Form::Operation(operation) | Form::Assign(Some(operation))) = expression.form else {
            return !expression.is_constant() || self.compiler.value(expression).is_some();
        };
        [0, 1].into_iter().any(|unknown| {
            let value = |operand: &Expression| match operand.is_constant() {
                true => self.compiler.value(operand),
                false => Some(operand.ty.leaves().iter().map(|scalar| unknown * scalar.one()).collect()),
            };
            let values: Option<Vec<Value>> = expression.operands.iter().map(value).collect();
            values.is_some_and(|values| self.compiler.apply(operation, expression, &values).is_some())
        })
    }

    fn shallow(&mut self, ty: &Type) -> Option<Expression> {
        match ty {
            _ if self.one_in(2) => self.place(ty, true, |_| true),
            Type::Vector(I32, 1) if !self.scope.wants_constant && self.one_in(32) => {
                Some(Form::Input(WORDS).of(ty, []))
            }
            &Type::Vector(scalar, 1) if !self.one_in(24) => {
                let literal = self.literal(scalar);
                Some(self.perhaps_unknown(literal))
            }
            _ => Some(self.construction(ty, 0)),
        }
    }

    fn deep(&mut self, ty: &Type, depth: usize) -> Option<Expression> {
        let (bool, may_have_effects) = (BOOL.times(1), !self.scope.wants_constant);
        match (self.random.usize(..24), ty) {
            (0..11, _) => {
                let (operation, base) = self.overload(ty, |_| true)?;
                Some(Form::Operation(operation).of(ty, self.operands(operation, &base, depth)))
            }
            (11..13, &Type::Vector(_, width)) => {
                let from = self.scalar().times(width);
                Some(Form::Convert.of(ty, [self.expression(&from, depth)]))
            }
            (13, &Type::Vector(scalar, width)) => {
                let from = self.random.usize(2..=4);
                let lanes = (0..width).map(|_| self.random.usize(..from)).collect();
                Some(Form::Swizzle(lanes).of(ty, [self.expression(&scalar.times(from), depth)]))
            }
            (14, _) => {
                let whole = (0..8)
                    .map(|_| self.any_type())
                    .find(|whole| whole.reaches(ty) && !matches!(whole, Type::Vector(..)))?;
                let whole = self.expression(&whole, depth);
                self.within(whole, ty, true)
            }
            (15..17, _) if *ty == bool => Some(
                Form::ShortCircuit(self.one_in(2)).of(ty, [self.expression(ty, depth), self.expression(ty, depth)]),
            ),
            (15, _) if !self.is_wgsl() => {
                Some(Form::Conditional.of(ty, [&bool, ty, ty].map(|ty| self.expression(ty, depth))))
            }
            (17..20, _) if may_have_effects => {
                let mut functions = self.scope.functions.clone();
                functions.retain(|function| function.result.reaches(ty));
                let function = self.pick(&functions)?;
                let call = self.call(&function, depth)?;
                self.within(call, ty, true)
            }
            (20, _) if may_have_effects && !self.is_wgsl() => {
                let target = self.place(ty, true, Home::is_writable)?;
                self.assignment_to(target, depth)
            }
            (21, Type::Vector(_, 2..) | Type::Matrix { .. } | Type::Array(..) | Type::Struct(_)) => {
                Some(self.construction(ty, depth))
            }
            (22 | 16, _)
                if may_have_effects && let Some(atomic) = self.place(ty, false, |home| home == Home::Atomic) =>
            {
                let (name, symbol) = self.pick(&ATOMICS)?;
                Some(Form::Atomic(name, symbol.map(named)).of(ty, [atomic, self.argument(ty, depth)]))
            }
            (22..24, _) => self.shallow(ty),
            _ => None,
        }
    }

    pub(super) fn literal(&mut self, scalar: Scalar) -> Expression {
        let (least, greatest) = (scalar.least(), scalar.greatest());
        let leaf = match (scalar.kind, self.random.usize(..8)) {
            (Kind::Bool, _) => self.random.i128(0..=1),
            (Kind::Float, 0..5) => self.random.i128(-3..=6) * ONE,
            (Kind::Float, _) => self.random.i128(-20..=40) * ONE / 4,
            (_, 0..5) => self.random.i128(-3..=9),
            (_, 5) => self.random.i128(least..=greatest),
            _ => {
                [least, least + 1, greatest, greatest / 2 + 1, -1, 31, 32, 33, 128, 255, 65536][self.random.usize(..11)]
            }
        };
        Form::Literal(scalar.fit(leaf).expect("it is in range")).of(&scalar.times(1), [])
    }

    fn perhaps_unknown(&mut self, literal: Expression) -> Expression {
        if !self.scope.wants_constant && self.one_in(4) { at_run_time(&literal) } else { literal }
    }

    fn construction(&mut self, ty: &Type, depth: usize) -> Expression {
        let parts = match (ty, self.random.usize(..6)) {
            (Type::Vector(_, 1), _) => Vec::new(),
            (_, 0) if self.is_wgsl() && self.one_in(2) => Vec::new(),
            (Type::Vector(scalar, _), 1) => vec![scalar.times(1)],
            (&Type::Vector(scalar, width), 2..4) => {
                let run = self.random.usize(2..=width);
                let mut parts = vec![scalar.times(1); width - run];
                parts.insert(self.random.usize(..=parts.len()), scalar.times(run));
                parts
            }
            (Type::Matrix { columns, rows }, 1..3) => vec![F32.times(1); columns * rows],
            _ => ty.parts(),
        };
        let deepest = self.random.usize(..parts.len().max(1));
        let operands =
            parts.iter().enumerate().map(|(index, part)| self.argument(part, if index == deepest { depth } else { 0 }));
        Form::Construct.of(ty, operands.collect::<Vec<_>>())
    }

    /// An operation, and the base type for which it gives the wanted one.
    pub(super) fn overload(
        &mut self,
        wanted: &Type,
        is_allowed: impl Fn(&Operation) -> bool,
    ) -> Option<(&'static Operation, Type)> {
        let width = wanted.parts().len().clamp(1, 4);
        let mut bases = vec![
            wanted.clone(),
            self.any_type(),
            self.scalar().times(width),
            self.scalar().times(self.random.usize(2..=4)),
        ];
        bases.push(Type::Matrix { columns: self.random.usize(2..=4), rows: self.random.usize(2..=4) });
        let pairs = self.operations.iter().flat_map(|&operation| bases.iter().map(move |base| (operation, base)));
        let fitting: Vec<_> = pairs
            .filter(|(one, base)| (one.has_base)(base) && one.result.of(base) == *wanted && is_allowed(one))
            .collect();
        self.pick(&fitting).map(|(operation, base)| (operation, base.clone()))
    }

    fn operands(&mut self, operation: &Operation, base: &Type, depth: usize) -> Vec<Expression> {
        let mut operands: Vec<_> = operation.operands.iter().map(|&shape| self.operand(shape, base, depth)).collect();
        // One may be abstract, if another fixes the overload.
        let loose = self.random.usize(..2 * operands.len());
        let is_fixed =
            operation.operands.iter().enumerate().any(|(index, &shape)| index != loose && shape == Shape::Same);
        if let Some(operand) = operands.get_mut(loose).filter(|_| is_fixed && self.is_wgsl()) {
            *operand = Form::Abstract.of(&operand.ty, [operand.clone()]);
        }
        operands
    }

    pub(super) fn operand(&mut self, shape: Shape, base: &Type, depth: usize) -> Expression {
        let ty = shape.of(base);
        match shape {
            Shape::Mostly(_, leaves) if !self.one_in(4) => {
                let lane = |scalar: Scalar| {
                    let leaf = scalar.fit(leaves[self.random.usize(..leaves.len())]).unwrap_or(ONE);
                    Form::Literal(leaf).of(&scalar.times(1), [])
                };
                let lanes: Vec<_> = ty.leaves().into_iter().map(lane).collect();
                self.perhaps_unknown(if lanes.len() == 1 { lanes[0].clone() } else { Form::Construct.of(&ty, lanes) })
            }
            _ => self.expression(&ty, depth),
        }
    }

    pub(super) fn call(&mut self, function: &Rc<Function>, depth: usize) -> Option<Expression> {
        let arguments = function.parameters.iter().map(|parameter| match parameter.is_pointer {
            true => self.place(&parameter.ty, !self.is_wgsl(), |home| home == parameter.home),
            false => Some(self.argument(&parameter.ty, depth)),
        });
        Some(Form::Call(function.clone()).of(&function.result, arguments.collect::<Option<Vec<_>>>()?))
    }
}

/// The same computation, on numbers that no compiler can know.
pub fn at_run_time(expression: &Expression) -> Expression {
    let ty = &expression.ty;
    let input = |index: Leaf| Form::Convert.of(ty, [Form::Input(index as usize).of(&I32.times(1), [])]);
    match expression.form {
        Form::Literal(leaf) if ty.scalar() == BOOL => input(leaf),
        Form::Literal(_) => Form::Operation(named("*")).of(ty, [input(1), expression.clone()]),
        _ => expression.form.clone().of(ty, expression.operands.iter().map(at_run_time).collect::<Vec<_>>()),
    }
}
