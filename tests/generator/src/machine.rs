//! Runs a program's tree. It shares no code with a compiler, so its answer is an independent one.
//!
//! Every step gives `None` where the language leaves the result open, or where a float would need rounding.

use crate::Language;
use crate::operations::{Context, Operation, convert};
use crate::tree::{Block, Clause, Expression, Form, Function, Loop, Statement, Variable};
use crate::types::{Kind, Leaf, Value};
use std::{collections::HashMap, rc::Rc};

/// The addresses of a value's leaves.
type Place = Vec<usize>;

enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

#[derive(Clone, Copy)]
struct Access {
    address: usize,
    writes: bool,
}

#[derive(Clone)]
pub struct Machine {
    language: Language,
    /// Evaluates as a compiler does, for which more is an error.
    is_compiler: bool,
    memory: Vec<Leaf>,
    places: HashMap<usize, Place>,
    bodies: HashMap<String, Rc<Block>>,
    accesses: Vec<Access>,
    steps_left: usize,
    pub checksum: u32,
}

impl Machine {
    pub fn new(language: Language, is_compiler: bool) -> Self {
        let (memory, places, bodies, accesses) = Default::default();
        Self { language, is_compiler, memory, places, bodies, accesses, steps_left: 2000, checksum: 0 }
    }

    pub fn define(&mut self, variable: &Variable, value: Value) {
        let place = self.allocate(value);
        self.places.insert(variable.id, place);
    }

    pub fn learn(&mut self, function: &Function, body: &Block) {
        self.bodies.insert(function.name.clone(), Rc::new(body.clone()));
    }

    pub fn run(&mut self, block: &[Statement]) -> Option<()> {
        matches!(self.block(block)?, Flow::Next).then(|| self.accesses.clear())
    }

    fn block(&mut self, block: &[Statement]) -> Option<Flow> {
        for statement in block {
            match self.statement(statement)? {
                Flow::Next => {}
                other => return Some(other),
            }
        }
        Some(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Option<Flow> {
        match statement {
            Statement::Declare(variable, None) => self.define(variable, vec![0; variable.ty.leaves().len()]),
            Statement::Declare(variable, Some(value)) => {
                let place = self.argument(variable, value)?;
                self.places.insert(variable.id, place);
            }
            Statement::Evaluate(expression) => _ = self.value(expression)?,
            Statement::Observe(expression) => {
                let (leaf, scalar) = (self.value(expression)?[0], expression.ty.scalar());
                let is_long = scalar.bits == 64 && scalar.kind != Kind::Float;
                let word = if is_long { leaf ^ (leaf >> 32) } else { leaf } as u32;
                self.checksum = self.checksum.wrapping_mul(31).wrapping_add(word);
            }
            Statement::If(condition, then, otherwise) => {
                let taken = if self.holds(condition)? { then } else { otherwise };
                return self.block(taken);
            }
            Statement::Switch(selector, clauses) => return self.switch(selector, clauses),
            Statement::Loop(repeated) => return self.repeat(repeated),
            Statement::Break => return Some(Flow::Break),
            Statement::Continue => return Some(Flow::Continue),
            Statement::Return(value) => return self.value(value).map(Flow::Return),
        }
        Some(Flow::Next)
    }

    fn switch(&mut self, selector: &Expression, clauses: &[Clause]) -> Option<Flow> {
        let selected = Some(self.value(selector)?);
        let mut find = |wanted: Option<Value>| {
            let mut is_wanted = |label: &Option<_>| label.as_ref().and_then(|label| self.value(label)) == wanted;
            clauses.iter().position(|clause| clause.labels.iter().any(&mut is_wanted))
        };
        let first = find(selected).or_else(|| find(None))?;
        for clause in &clauses[first..] {
            match self.block(&clause.body)? {
                Flow::Next if clause.falls_through => {}
                Flow::Next | Flow::Break => break,
                other => return Some(other),
            }
        }
        Some(Flow::Next)
    }

    fn repeat(&mut self, repeated: &Loop) -> Option<Flow> {
        if let Loop::For { start, .. } = repeated {
            self.statement(start)?;
        }
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let body: &Block = match repeated {
                Loop::For { condition, .. } | Loop::While { condition, .. } if !self.holds(condition)? => break,
                Loop::For { body, .. } | Loop::While { body, .. } | Loop::Until { body, .. } => body,
            };
            match self.block(body)? {
                Flow::Break => break,
                Flow::Return(value) => return Some(Flow::Return(value)),
                Flow::Next | Flow::Continue => {}
            }
            match repeated {
                Loop::For { step, .. } => _ = self.value(step)?,
                Loop::While { .. } => {}
                Loop::Until { continuing, condition, .. } => {
                    self.block(continuing)?;
                    if self.holds(condition)? {
                        break;
                    }
                }
            }
        }
        Some(Flow::Next)
    }

    fn holds(&mut self, condition: &Expression) -> Option<bool> {
        Some(self.value(condition)? == [1])
    }

    pub fn value(&mut self, expression: &Expression) -> Option<Value> {
        let Expression { ty, form, operands } = expression;
        match form {
            Form::Literal(leaf) => Some(vec![*leaf]),
            Form::Input(index) => Some(vec![*index as Leaf]),
            Form::Variable(_) | Form::Member(_) | Form::Swizzle(_) | Form::Index => {
                self.place(expression).map(|place| self.load(&place))
            }
            Form::Construct => {
                let leaves = self.values(operands)?.concat();
                Some((0..ty.leaves().len()).map(|leaf| *leaves.get(leaf).or(leaves.first()).unwrap_or(&0)).collect())
            }
            Form::Convert => {
                let context = self.context(&operands[0]);
                self.value(&operands[0])?.into_iter().map(|leaf| convert(context, leaf, ty.scalar())).collect()
            }
            Form::Operation(operation) => {
                let values = self.values(operands)?;
                self.apply(operation, expression, &values)
            }
            Form::ShortCircuit(ends_at) if self.holds(&operands[0])? == *ends_at => Some(vec![Leaf::from(*ends_at)]),
            Form::ShortCircuit(_) => self.value(&operands[1]),
            Form::Conditional => {
                let taken = if self.holds(&operands[0])? { 1 } else { 2 };
                self.value(&operands[taken])
            }
            Form::Call(function) => self.call(function, operands),
            Form::Assign(operation) => self.assign(expression, *operation),
            Form::Atomic(_, operation) => {
                let (value, place) = (self.value(&operands[1])?, self.place(&operands[0])?);
                let old = self.load(&place);
                let new = match operation {
                    Some(operation) => self.apply(operation, expression, &[old.clone(), value])?,
                    None => value,
                };
                self.store(&place, &new);
                Some(old)
            }
            Form::Step(step) => {
                let place = self.place(&operands[0])?;
                let old = self.load(&place);
                self.store(&place, &[ty.scalar().fit(old[0] + step)?]);
                Some(old)
            }
            Form::Abstract => self.value(&operands[0]),
        }
    }

    pub fn apply(&self, operation: &Operation, expression: &Expression, values: &[Value]) -> Option<Value> {
        operation.apply(self.context(&expression.operands[0]), expression, values)
    }

    fn context(&self, operand: &Expression) -> Context {
        Context { language: self.language, is_compiler: self.is_compiler, scalar: operand.ty.scalar() }
    }

    fn assign(&mut self, assignment: &Expression, operation: Option<&Operation>) -> Option<Value> {
        let [target, source] = &assignment.operands[..] else { unreachable!() };
        let start = self.accesses.len();
        let place = self.place(target)?;
        let old = operation.map(|_| self.load(&place));
        let middle = self.accesses.len();
        let mut value = self.value(source)?;
        if let Some((operation, old)) = operation.zip(old) {
            value = self.apply(operation, assignment, &[old, value])?;
        }
        // WGSL does not say when a compound assignment to a swizzle reads the vector.
        if self.language == Language::Glsl || matches!(target.form, Form::Swizzle(_)) {
            let is_rewritten = self.accesses[start..].iter().any(|one| one.writes && place.contains(&one.address));
            (!is_rewritten && self.commute(start, middle)).then_some(())?;
        }
        self.store(&place, &value);
        Some(value)
    }

    fn call(&mut self, function: &Function, arguments: &[Expression]) -> Option<Value> {
        let places = self.in_order(arguments, |machine, index| {
            let place = machine.argument(&function.parameters[index], &arguments[index])?;
            // GLSL copies an `inout` in and out, whatever the function does with it.
            machine.accesses.extend(place.iter().map(|&address| Access { address, writes: true }));
            Some(place)
        })?;
        self.places.extend(function.parameters.iter().map(|parameter| parameter.id).zip(places));
        match self.block(&self.bodies.get(&function.name)?.clone())? {
            Flow::Return(value) => Some(value),
            _ => None,
        }
    }

    fn argument(&mut self, variable: &Variable, value: &Expression) -> Option<Place> {
        if variable.is_pointer { self.place(value) } else { self.temporary(value) }
    }

    fn place(&mut self, expression: &Expression) -> Option<Place> {
        let part = |place: Place, index: usize| {
            let sizes: Vec<_> = expression.operands[0].ty.parts().iter().map(|part| part.leaves().len()).collect();
            let size = *sizes.get(index)?;
            Some(place[sizes[..index].iter().sum()..][..size].to_vec())
        };
        match (&expression.form, &expression.operands[..]) {
            (Form::Variable(variable), _) => self.places.get(&variable.id).cloned(),
            (Form::Member(index), [whole]) => part(self.place(whole)?, *index),
            (Form::Swizzle(lanes), [whole]) => {
                self.place(whole).map(|all| lanes.iter().map(|&lane| all[lane]).collect())
            }
            (Form::Index, [whole, index]) => {
                let place = self.place(whole)?;
                let start = self.accesses.len();
                let index = self.value(index)?[0].try_into().ok()?;
                let changes_whole = self.accesses[start..].iter().any(|one| one.writes && place.contains(&one.address));
                (self.language == Language::Wgsl || !changes_whole).then(|| part(place, index))?
            }
            _ => self.temporary(expression),
        }
    }

    fn values(&mut self, operands: &[Expression]) -> Option<Vec<Value>> {
        self.in_order(operands, |machine, index| machine.value(&operands[index]))
    }

    /// WGSL goes from left to right. GLSL may go in any order, so there the order must not matter.
    fn in_order<T>(&mut self, operands: &[Expression], each: impl Fn(&mut Self, usize) -> Option<T>) -> Option<Vec<T>> {
        let start = self.accesses.len();
        let next = |index| {
            let middle = self.accesses.len();
            each(self, index).filter(|_| self.language == Language::Wgsl || self.commute(start, middle))
        };
        (0..operands.len()).map(next).collect()
    }

    /// Whether the accesses before `middle` could swap with those after it.
    fn commute(&self, start: usize, middle: usize) -> bool {
        let (earlier, later) = (&self.accesses[start..middle], &self.accesses[middle..]);
        !earlier.iter().any(|a| later.iter().any(|b| a.address == b.address && (a.writes || b.writes)))
    }

    fn temporary(&mut self, expression: &Expression) -> Option<Place> {
        self.value(expression).map(|value| self.allocate(value))
    }

    fn allocate(&mut self, value: Value) -> Place {
        let start = self.memory.len();
        self.memory.extend(value);
        (start..self.memory.len()).collect()
    }

    fn load(&mut self, place: &Place) -> Value {
        self.accesses.extend(place.iter().map(|&address| Access { address, writes: false }));
        place.iter().map(|&address| self.memory[address]).collect()
    }

    fn store(&mut self, place: &Place, value: &[Leaf]) {
        self.accesses.extend(place.iter().map(|&address| Access { address, writes: true }));
        place.iter().zip(value).for_each(|(&address, &leaf)| self.memory[address] = leaf);
    }
}
