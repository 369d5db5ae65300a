//! Statements. Each comes as a block, since it may need others around it.

use super::{Maker, expressions::at_run_time};
use crate::operations::{Operation, Shape, named};
use crate::tree::{Block, Clause, Expression, Form, Function, Home, Loop, Statement, Variable};
use crate::types::{BOOL, I32, Kind, Type};
use std::rc::Rc;

impl Maker {
    /// `depth` is how many blocks may still be nested in it.
    pub(super) fn statement(&mut self, depth: usize) -> Option<Block> {
        match self.random.usize(..if depth == 0 { 10 } else { 15 }) {
            0..3 => Some(vec![self.local(None)]),
            3..7 => Some(vec![Statement::Evaluate(self.assignment()?)]),
            7 => {
                let ty = self.scalar().times(1);
                let (value, variable) = (self.expression(&ty, 3), self.variable(ty, Home::Fixed));
                Some(vec![self.declare(variable, Some(value))])
            }
            8 => Some(self.constant_and_twin()),
            9 if self.is_wgsl() => {
                let (place, home) = self.writable(false)?;
                let pointer = Variable { is_pointer: true, ..self.variable(place.ty.clone(), home) };
                Some(vec![self.declare(pointer, Some(place))])
            }
            10..12 => {
                let otherwise = if self.one_in(2) { self.branch(depth) } else { Block::new() };
                Some(vec![Statement::If(self.condition(), self.branch(depth), otherwise)])
            }
            12 => Some(vec![self.switch(depth)]),
            13..15 => Some(self.repeated(depth)),
            _ => None,
        }
    }

    fn local(&mut self, name: Option<String>) -> Statement {
        let (ty, home) = (self.any_type(), if self.one_in(3) { Home::Fixed } else { Home::Function });
        let value = (home == Home::Fixed || !self.one_in(8)).then(|| self.argument(&ty, 2));
        let variable = self.variable(ty, home);
        self.declare(Variable { name: name.unwrap_or(variable.name), ..variable }, value)
    }

    /// One expression, evaluated by the compiler and often by the driver too.
    fn constant_and_twin(&mut self) -> Block {
        let ty = self.any_type();
        let value = self.constant(&ty, 2);
        let mut block = Block::new();
        if ty.leaves().len() <= 4 {
            let twin = self.variable(ty.clone(), Home::Fixed);
            block.push(self.declare(twin, Some(at_run_time(&value))));
        }
        let constant = self.variable(ty, Home::Const);
        block.push(self.declare(constant, Some(value)));
        block.extend(self.observations(&self.newest()));
        block
    }

    fn newest(&self) -> Expression {
        Expression::variable(self.scope.variables.last().expect("one has just been declared"))
    }

    pub(super) fn assignment(&mut self) -> Option<Expression> {
        let (target, _) = self.writable(true)?;
        self.assignment_to(target, 2).filter(|assignment| self.compiles(assignment))
    }

    pub(super) fn assignment_to(&mut self, target: Expression, depth: usize) -> Option<Expression> {
        let (ty, language) = (target.ty.clone(), self.module.language);
        let is_compound = |operation: &Operation| {
            let symbols = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
            matches!(operation.operands, [Shape::Same, _])
                && operation.result == Shape::Same
                && symbols.contains(&operation.spelling(language, &ty))
        };
        match (self.random.usize(..5), &ty) {
            (0, Type::Vector(scalar, 1)) if matches!(scalar.kind, Kind::Signed | Kind::Unsigned) => {
                Some(Form::Step(self.pick(&[1, -1])?).of(&ty, [target]))
            }
            (1..3, _) if let Some((operation, _)) = self.overload(&ty, is_compound) => {
                Some(Form::Assign(Some(operation)).of(&ty, [target, self.operand(operation.operands[1], &ty, depth)]))
            }
            _ => Some(Form::Assign(None).of(&ty, [target, self.argument(&ty, depth)])),
        }
    }

    /// Keeps the result in a variable, and first makes one for a pointer parameter to point into.
    pub(super) fn observed_call(&mut self, function: &Rc<Function>) -> Option<Block> {
        let mut block = Block::new();
        if let Some(pointer) = function.parameters.iter().find(|parameter| parameter.home == Home::Function) {
            let ty = if self.one_in(3) { Type::Array(Rc::new(pointer.ty.clone()), 2) } else { pointer.ty.clone() };
            let (value, variable) = (self.argument(&ty, 0), self.variable(ty, Home::Function));
            block.push(self.declare(variable, Some(value)));
        }
        let (call, result) = (self.call(function, 1)?, self.variable(function.result.clone(), Home::Function));
        block.push(self.declare(result, Some(call)));
        Some(block)
    }

    fn condition(&mut self) -> Expression {
        let depth = self.random.usize(1..=2);
        self.expression(&BOOL.times(1), depth)
    }

    /// It may hide an outer name, and may end with a jump.
    fn branch(&mut self, depth: usize) -> Block {
        self.nested(|maker| {
            let hidden = maker.pick(&maker.visible()).filter(|_| maker.one_in(5));
            let mut block: Block = hidden.map(|outer| maker.local(Some(outer.name.clone()))).into_iter().collect();
            block.extend(maker.body(depth));
            block.extend(maker.jump());
            block
        })
    }

    /// What it declares is observed before it goes out of scope.
    fn body(&mut self, depth: usize) -> Block {
        self.nested(|maker| {
            let outer = maker.scope.variables.len();
            let mut block: Block =
                (0..maker.random.usize(1..=2)).filter_map(|_| maker.statement(depth - 1)).flatten().collect();
            if maker.scope.variables.len() > outer {
                block.extend(maker.observations(&maker.newest()));
            }
            block
        })
    }

    fn jump(&mut self) -> Option<Statement> {
        match self.random.usize(..4) {
            0 if self.scope.may_break => Some(Statement::Break),
            1 if self.scope.may_continue => Some(Statement::Continue),
            2 => self.scope.result.clone().map(|result| Statement::Return(self.argument(&result, 1))),
            _ => None,
        }
    }

    fn switch(&mut self, depth: usize) -> Statement {
        let ty = self.integer();
        let selector = Form::Operation(named("&")).of(&ty, [self.expression(&ty, 1), Form::Literal(3).of(&ty, [])]);
        let label = |leaf| ty.scalar().fit(leaf).map(|leaf| Form::Literal(leaf).of(&ty, []));
        let mut labels: Vec<_> =
            [0, 1, 2, -1].into_iter().filter(|_| self.one_in(2)).map(label).chain([None]).collect();
        self.random.shuffle(&mut labels);
        let groups = labels.chunks(self.random.usize(1..=2)).map(|labels| {
            self.nested(|maker| {
                maker.scope.may_break = true;
                let body = maker.branch(depth);
                Clause { labels: labels.to_vec(), body, falls_through: !maker.is_wgsl() && maker.one_in(8) }
            })
        });
        Statement::Switch(selector, groups.collect())
    }

    /// A loop of at most four rounds.
    fn repeated(&mut self, depth: usize) -> Block {
        let (int, bool) = (I32.times(1), BOOL.times(1));
        let counter = Rc::new(self.variable(int.clone(), Home::Function));
        let start = Statement::Declare(counter.clone(), Some(Form::Literal(0).of(&int, [])));
        let step = Form::Step(1).of(&int, [Expression::variable(&counter)]);
        let rounds = self.random.usize(..=4);
        let limit = if self.one_in(2) { Form::Input(rounds) } else { Form::Literal(rounds as _) }.of(&int, []);
        let compare =
            |symbol| Form::Operation(named(symbol)).of(&bool, [Expression::variable(&counter), limit.clone()]);
        self.nested(|maker| {
            let read_only = Variable { name: counter.name.clone(), ty: int.clone(), home: Home::Fixed, ..*counter };
            maker.scope.variables.push(Rc::new(read_only));
            let body = |maker: &mut Self| {
                maker.nested(|maker| {
                    (maker.scope.may_break, maker.scope.may_continue) = (true, true);
                    let early = maker.jump().map(|jump| Statement::If(maker.condition(), vec![jump], Block::new()));
                    early.into_iter().chain(maker.body(depth)).collect::<Block>()
                })
            };
            let stepped = vec![Statement::Evaluate(step.clone())];
            let repeated = match maker.random.usize(..4) {
                0..2 => {
                    return vec![Statement::Loop(Loop::For {
                        start: Box::new(start),
                        condition: compare("<"),
                        step,
                        body: body(maker),
                    })];
                }
                2 => Loop::While { condition: compare("<"), body: [stepped, body(maker)].concat() },
                _ => {
                    // In WGSL, the end of the loop sees what its body declares.
                    let declared = if maker.is_wgsl() { vec![maker.local(None)] } else { Block::new() };
                    let body = [declared, stepped, body(maker)].concat();
                    let continuing = if maker.is_wgsl() { maker.body(1) } else { Block::new() };
                    let condition = Form::ShortCircuit(true).of(&bool, [compare(">="), maker.condition()]);
                    Loop::Until { body, continuing, condition }
                }
            };
            vec![start, Statement::Loop(repeated)]
        })
    }
}
