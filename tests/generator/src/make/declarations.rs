//! Structs, buffers, variables and functions.

use super::Maker;
use crate::buffers::WORDS;
use crate::layout::Rules;
use crate::tree::{Block, Buffer, Expression, Function, Home, Statement, Variable};
use crate::types::{Kind, Member, Struct, Type};
use std::rc::Rc;

impl Maker {
    pub(super) fn variable(&mut self, ty: Type, home: Home) -> Variable {
        Variable { name: self.name("v"), id: self.names.len(), ty, home, is_pointer: false }
    }

    pub(super) fn declare(&mut self, variable: Variable, value: Option<Expression>) -> Statement {
        if variable.home.is_constant() {
            let known = value.as_ref().and_then(|value| self.compiler.value(value));
            self.compiler.define(&variable, known.expect("a constant is checked as it is made"));
        }
        let variable = Rc::new(variable);
        self.scope.variables.push(variable.clone());
        Statement::Declare(variable, value)
    }

    pub(super) fn structure(&mut self) {
        let members = (0..self.random.usize(1..=3)).map(|_| self.member()).collect();
        let name = self.name("S");
        self.module.structs.push(Rc::new(Struct { name, members }));
    }

    fn member(&mut self) -> Member {
        let ty = self.any_type();
        let natural = Rules::default().layout(&ty);
        let align = (self.is_wgsl() && self.one_in(4)).then(|| natural.align << self.random.usize(..=2));
        let size = (self.is_wgsl() && self.one_in(6)).then(|| natural.size + 4 * self.random.usize(..=5));
        Member { name: self.name("m"), ty, align, size }
    }

    pub(super) fn buffer(&mut self, home: Home) {
        let is_glsl = !self.is_wgsl();
        let std140 = is_glsl && (home == Home::Uniform || self.one_in(3));
        let rules = Rules { std140, row_major: is_glsl && self.one_in(4) };
        let Some(members) = (0..20).find_map(|_| self.buffer_members(home, rules)) else { return };
        let mut whole = Rc::new(Struct { name: self.name("Block"), members });
        if self.is_wgsl() {
            // The buffer's one variable is the struct, or else its first member alone.
            let ty = if self.one_in(4) { whole.members[0].ty.clone() } else { Type::Struct(whole.clone()) };
            self.module.structs.push(whole);
            let only = Member { name: self.name("v"), ty, align: None, size: None };
            whole = Rc::new(Struct { name: String::new(), members: vec![only] });
        }
        let named = |member: &Member| Variable { name: member.name.clone(), ..self.variable(member.ty.clone(), home) };
        let variables: Vec<_> = whole.members.iter().map(named).map(Rc::new).collect();
        self.scope.variables.extend(variables.clone());
        let buffer = Buffer { variables, whole, rules };
        buffer.load(&mut self.machine);
        self.module.buffers.push(buffer);
    }

    fn buffer_members(&mut self, home: Home, rules: Rules) -> Option<Vec<Member>> {
        let mut members: Vec<_> = (0..self.random.usize(1..=4)).map(|_| self.member()).collect();
        members.retain(|member| member.ty.leaves().iter().all(|scalar| scalar.kind != Kind::Bool && scalar.bits == 32));
        if !self.is_wgsl() && self.one_in(4) {
            members.last_mut()?.align = Some(16 << self.random.usize(..=2));
        }
        let layout = rules.layout(&Type::Struct(Rc::new(Struct { name: String::new(), members: members.clone() })));
        let is_allowed = layout.suits_uniforms || home != Home::Uniform || !self.is_wgsl();
        (is_allowed && (1..=4 * WORDS).contains(&layout.size)).then_some(members)
    }

    pub(super) fn global(&mut self) {
        let homes =
            [Home::Const, Home::Const, Home::Override, Home::Private, Home::Private, Home::Workgroup, Home::Atomic];
        let home = homes[self.random.usize(..homes.len())];
        let ty = match home {
            Home::Override => self.scalar().times(1),
            Home::Atomic => self.integer(),
            _ => self.any_type(),
        };
        // glslang cannot evaluate every built-in function for a global.
        let depth = if self.is_wgsl() { 2 } else { 0 };
        let value = match home {
            Home::Override => Some(self.literal(ty.scalar())),
            Home::Const => Some(self.constant(&ty, depth)),
            Home::Private if self.one_in(2) => Some(self.constant(&ty, depth)),
            _ => None,
        };
        let variable = self.variable(ty, home);
        let declaration = self.declare(variable, value);
        self.machine.run(std::slice::from_ref(&declaration)).expect("a constant is checked as it is made");
        self.module.globals.push(declaration);
    }

    /// Only one that has a defined result for some arguments.
    pub(super) fn function(&mut self) {
        for _ in 0..10 {
            let (function, body) = self.nested(Self::any_function);
            self.machine.learn(&function, &body);
            let call = self.nested(|maker| maker.observed_call(&function));
            if call.is_some_and(|call| self.machine.clone().run(&call).is_some()) {
                self.scope.functions.push(function.clone());
                return self.module.functions.push((function, body));
            }
        }
    }

    fn any_function(&mut self) -> (Rc<Function>, Block) {
        let mut parameters = Vec::new();
        for _ in 0..self.random.usize(..=2) {
            let ty = self.any_type();
            parameters.push(Rc::new(self.variable(ty, Home::Fixed)));
        }
        if self.one_in(2) {
            let pointer = self.pointer_parameter();
            parameters.insert(self.random.usize(..=parameters.len()), Rc::new(pointer));
        }
        let result = self.any_type();
        self.scope.variables.extend(parameters.clone());
        self.scope.result = Some(result.clone());
        let mut body: Vec<_> = self.assignment().map(Statement::Evaluate).into_iter().collect();
        body.extend(self.statement(1).unwrap_or_default());
        body.push(Statement::Return(self.argument(&result, 2)));
        (Rc::new(Function { name: self.name("f"), parameters, result }), body)
    }

    /// A function has at most one, and cannot reach its memory in another way. Both languages forbid aliases.
    fn pointer_parameter(&mut self) -> Variable {
        let (ty, home) = match self.writable(false).filter(|_| self.one_in(2)) {
            Some((place, home)) => {
                self.scope.variables.retain(|variable| variable.home != home);
                self.scope.functions.clear();
                (place.ty, home)
            }
            None => (self.any_type(), Home::Function),
        };
        Variable { is_pointer: true, ..self.variable(ty, home) }
    }
}
