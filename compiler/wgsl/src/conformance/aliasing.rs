//! The specification's alias analysis: a function must not reach one variable by two names, if it writes through either.

use super::visit_statements;
use crate::{problem::Problem, walk::each_function};
use naga::{Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Statement, TypeInner};
use std::collections::HashMap;

/// Where a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Global(Handle<GlobalVariable>),
    Parameter(u32),
    Local(Handle<LocalVariable>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Read,
    Write,
}

/// What a function and its callees do to memory that it does not own.
type Accesses = HashMap<Root, Access>;

pub fn check(module: &Module, problems: &mut Vec<Problem>) {
    let mut parameters = module.functions.iter().flat_map(|(_, function)| &function.arguments);
    if !parameters.any(|parameter| matches!(module.types[parameter.ty].inner, TypeInner::Pointer { .. })) {
        return;
    }
    let mut known = Vec::new();
    for function in each_function(module) {
        known.push(accesses_of(function, &known, problems));
    }
}

fn accesses_of(function: &Function, known: &[Accesses], problems: &mut Vec<Problem>) -> Accesses {
    let mut accesses = Accesses::new();
    let mut note = |root: Option<Root>, access: Access| {
        if let Some(root @ (Root::Global(_) | Root::Parameter(_))) = root {
            accesses.entry(root).and_modify(|most| *most = access.max(*most)).or_insert(access);
        }
    };
    for (_, expression) in function.expressions.iter() {
        if let Expression::Load { pointer } = *expression {
            note(root(function, pointer), Access::Read);
        }
    }
    visit_statements(&function.body, &mut |statement, span| match *statement {
        Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
            note(root(function, pointer), Access::Write);
        }
        Statement::WorkGroupUniformLoad { pointer, .. } => note(root(function, pointer), Access::Read),
        Statement::Call { function: callee, ref arguments, .. } => {
            let mut reached = Accesses::new();
            let mut is_aliased = false;
            for (&inner, &access) in known.get(callee.index()).into_iter().flatten() {
                let outer = match inner {
                    Root::Parameter(index) => arguments.get(index as usize).and_then(|&given| root(function, given)),
                    global => Some(global),
                };
                let earlier = outer.and_then(|outer| reached.insert(outer, access));
                is_aliased |= earlier.is_some_and(|earlier| earlier.max(access) == Access::Write);
                note(outer, access);
            }
            if is_aliased {
                let problem = Problem::new("this call lets a function reach one variable in two ways, and write to it");
                problems.push(problem.at(span).with_help("pass a pointer to a copy, or pass the value"));
            }
        }
        _ => {}
    });
    accesses
}

pub fn root(function: &Function, mut pointer: Handle<Expression>) -> Option<Root> {
    loop {
        match function.expressions[pointer] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => pointer = base,
            Expression::GlobalVariable(global) => return Some(Root::Global(global)),
            Expression::FunctionArgument(index) => return Some(Root::Parameter(index)),
            Expression::LocalVariable(local) => return Some(Root::Local(local)),
            _ => return None,
        }
    }
}
