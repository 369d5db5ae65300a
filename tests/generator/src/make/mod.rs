//! Builds a random program, from the top down.

mod declarations;
mod expressions;
mod names;
mod places;
mod statements;

use crate::machine::Machine;
use crate::operations::{self, Operation};
use crate::tree::{Block, Expression, Function, Home, Module, Variable};
use crate::types::{BOOL, F32, I32, Kind, Scalar, Type, U32};
use crate::{Language, Widths};
use std::rc::Rc;

pub struct Maker {
    random: fastrand::Rng,
    scalars: Vec<Scalar>,
    operations: Vec<&'static Operation>,
    module: Module,
    /// Has run all that is in `module` so far.
    machine: Machine,
    /// Knows the value of every constant.
    compiler: Machine,
    names: Vec<String>,
    scope: Scope,
}

/// What the code at one place may use.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Rc<Variable>>,
    functions: Vec<Rc<Function>>,
    result: Option<Type>,
    may_break: bool,
    may_continue: bool,
    wants_constant: bool,
}

impl Maker {
    pub fn new(seed: u64, language: Language, widths: Widths) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scalars = vec![BOOL, I32, I32, U32, F32, F32];
        match (widths, language) {
            (Widths::Only32Bits, _) => {}
            (Widths::All, Language::Wgsl) => scalars.extend([Scalar { bits: 16, ..F32 }; 3]),
            (Widths::All, Language::Glsl) => {
                let bits = [8, 16, 16, 64][random.usize(..4)];
                let sized = [Kind::Signed, Kind::Unsigned, Kind::Float].map(|kind| Scalar { kind, bits });
                scalars.extend(sized.repeat(2).into_iter().filter(|scalar| bits > 8 || scalar.kind != Kind::Float));
            }
        }
        let (structs, buffers, globals, functions, main) = Default::default();
        Self {
            random,
            scalars,
            operations: operations::all().filter(|one| !one.spelling(language, &I32.times(1)).is_empty()).collect(),
            module: Module { language, widths, structs, buffers, globals, functions, main },
            machine: Machine::new(language, false),
            compiler: Machine::new(language, true),
            names: Vec::new(),
            scope: Scope::default(),
        }
    }

    pub fn program(mut self) -> Module {
        (0..self.random.usize(..=2)).for_each(|_| self.structure());
        for home in [Home::Uniform, Home::Storage] {
            if self.one_in(3) {
                self.buffer(home);
            }
        }
        (0..self.random.usize(..=3)).for_each(|_| self.global());
        (0..self.random.usize(..=2)).for_each(|_| self.function());
        for function in self.scope.functions.clone() {
            self.extend_main(|maker| maker.observed_call(&function));
        }
        for _ in 0..self.random.usize(2..=4) {
            self.extend_main(|maker| maker.statement(2));
        }
        for variable in self.visible().iter().filter(|variable| !variable.home.is_constant()) {
            self.extend_main(|maker| Some(maker.observations(&Expression::variable(variable))));
        }
        self.module
    }

    /// Adds the first of several tries that runs with a defined result.
    fn extend_main(&mut self, make: impl Fn(&mut Self) -> Option<Block>) {
        for _ in 0..20 {
            let (scope, mut machine) = (self.scope.clone(), self.machine.clone());
            if let Some(block) = make(self).filter(|block| machine.run(block).is_some()) {
                self.machine = machine;
                self.module.main.extend(block);
                return;
            }
            self.scope = scope;
        }
    }

    /// What `make` does to the scope ends with it.
    fn nested<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    fn visible(&self) -> Vec<Rc<Variable>> {
        let all = &self.scope.variables;
        let is_hidden = |index: usize| all[index + 1..].iter().any(|inner| inner.name == all[index].name);
        let is_allowed = |index: usize| !self.scope.wants_constant || all[index].home == Home::Const;
        (0..all.len()).filter(|&index| is_allowed(index) && !is_hidden(index)).map(|index| all[index].clone()).collect()
    }

    fn is_wgsl(&self) -> bool {
        self.module.language == Language::Wgsl
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.random.choice(choices).cloned()
    }

    fn scalar(&mut self) -> Scalar {
        self.scalars[self.random.usize(..self.scalars.len())]
    }

    fn integer(&mut self) -> Type {
        if self.one_in(2) { I32.times(1) } else { U32.times(1) }
    }

    fn any_type(&mut self) -> Type {
        let ty = match self.random.usize(..12) {
            0..4 => self.scalar().times(1),
            4..7 => self.scalar().times(self.random.usize(2..=4)),
            7 => Type::Matrix { columns: self.random.usize(2..=4), rows: self.random.usize(2..=4) },
            8..10 => Type::Array(Rc::new(self.any_type()), self.random.usize(1..=4)),
            _ => self.random.choice(&self.module.structs).cloned().map_or(I32.times(1), Type::Struct),
        };
        if ty.leaves().len() <= 16 { ty } else { self.any_type() }
    }
}
