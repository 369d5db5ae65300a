//! Cuts a program down to the part that shows a fault.

use crate::Program;
use crate::tree::{Block, Expression, Form, Loop, Module, Statement};
use crate::types::Type;

impl Program {
    /// Keeps each cut after which the fault still shows. A cut may well leave a program that does not compile,
    /// so `shows_fault` must tell the fault from other failures.
    pub fn reduced(mut self, mut shows_fault: impl FnMut(&Self) -> bool) -> Self {
        loop {
            let (before, mut nth) = (self.source.len(), 0);
            loop {
                let mut module = self.module.clone();
                if (Cutter { skip: nth }).module(&mut module).is_some() {
                    break;
                }
                match Self::of(module)
                    .filter(|smaller| smaller.source.len() < self.source.len() && shows_fault(smaller))
                {
                    Some(smaller) => self = smaller,
                    None => nth += 1,
                }
            }
            if self.source.len() == before {
                return self;
            }
        }
    }
}

/// Makes one of all the possible cuts. Its methods give `None` once it has, which ends the walk.
struct Cutter {
    skip: usize,
}

impl Cutter {
    fn offer(&mut self, cut: impl FnOnce()) -> Option<()> {
        let left = self.skip.checked_sub(1);
        left.map(|left| self.skip = left).or_else(|| {
            cut();
            None
        })
    }

    /// From the end, since a declaration can go only after its uses.
    fn items<T>(&mut self, items: &mut Vec<T>) -> Option<()> {
        (0..items.len()).rev().try_for_each(|index| self.offer(|| _ = items.remove(index)))
    }

    fn module(&mut self, module: &mut Module) -> Option<()> {
        self.block(&mut module.main)?;
        self.items(&mut module.functions)?;
        module.functions.iter_mut().try_for_each(|(_, body)| self.block(body))?;
        self.block(&mut module.globals)?;
        self.items(&mut module.buffers)?;
        self.items(&mut module.structs)
    }

    fn block(&mut self, block: &mut Block) -> Option<()> {
        self.items(block)?;
        for index in 0..block.len() {
            for inner in contents(&mut block[index].clone()).0 {
                self.offer(|| _ = block.splice(index..=index, inner.clone()))?;
            }
            let (blocks, expressions) = contents(&mut block[index]);
            blocks.into_iter().try_for_each(|block| self.block(block))?;
            expressions.into_iter().try_for_each(|expression| self.expression(expression))?;
        }
        Some(())
    }

    fn expression(&mut self, expression: &mut Expression) -> Option<()> {
        let ty = expression.ty.clone();
        let alike = expression.operands.iter().filter(|operand| operand.ty == ty).cloned();
        for simpler in [ones(&ty)].into_iter().chain(alike).collect::<Vec<_>>() {
            self.offer(|| *expression = simpler)?;
        }
        let is_assignment = matches!(expression.form, Form::Assign(_) | Form::Atomic(..) | Form::Step(_));
        expression.operands.iter_mut().skip(is_assignment.into()).try_for_each(|operand| self.expression(operand))
    }
}

fn contents(statement: &mut Statement) -> (Vec<&mut Block>, Vec<&mut Expression>) {
    match statement {
        Statement::Declare(_, value) => (Vec::new(), value.iter_mut().collect()),
        Statement::Evaluate(assignment) => (Vec::new(), assignment.operands.iter_mut().skip(1).collect()),
        Statement::Observe(value) | Statement::Return(value) => (Vec::new(), vec![value]),
        Statement::If(condition, then, otherwise) => (vec![then, otherwise], vec![condition]),
        Statement::Switch(selector, clauses) => (clauses.iter_mut().map(|one| &mut one.body).collect(), vec![selector]),
        Statement::Loop(Loop::For { body, .. } | Loop::While { body, .. }) => (vec![body], Vec::new()),
        Statement::Loop(Loop::Until { body, continuing, condition }) => (vec![body, continuing], vec![condition]),
        Statement::Break | Statement::Continue => Default::default(),
    }
}

fn ones(ty: &Type) -> Expression {
    match ty {
        Type::Vector(scalar, 1) => Form::Literal(scalar.one()).of(ty, []),
        Type::Vector(scalar, _) => Form::Construct.of(ty, [ones(&scalar.times(1))]),
        _ => Form::Construct.of(ty, ty.parts().iter().map(ones).collect::<Vec<_>>()),
    }
}
