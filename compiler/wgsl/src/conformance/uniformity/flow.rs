//! How uniformity passes through statements.

use super::{Analysis, VARYING, graph::Node};
use crate::conformance::behaviors::{BREAK, Behavior, CONTINUE, NEXT, RETURN, break_to_next};
use naga::{Barrier, Block, Expression, Handle, Span, Statement};

/// The variables at each `break` and `continue` so far.
#[derive(Default)]
pub struct Jumps {
    at_break: Option<Vec<Node>>,
    at_continue: Option<Vec<Node>>,
}

/// The control after a statement, and the ways out of it.
type Flow = (Node, Behavior);

impl Analysis<'_> {
    pub(super) fn block(&mut self, block: &Block, mut control: Node, jumps: &mut Jumps) -> Flow {
        let mut behavior = NEXT;
        for (statement, &span) in block.span_iter() {
            let own;
            (control, own) = self.statement(statement, span, control, jumps);
            behavior = behavior & !NEXT | own;
            if own & NEXT == 0 {
                break;
            }
        }
        (control, behavior)
    }

    fn statement(&mut self, statement: &Statement, span: Span, control: Node, jumps: &mut Jumps) -> Flow {
        match *statement {
            Statement::Block(ref inner) => return self.block(inner, control, jumps),
            Statement::If { condition, ref accept, ref reject } => {
                let (end, behavior) = self.choice(condition, [accept, reject], control, jumps);
                return (if behavior == NEXT { control } else { end }, behavior);
            }
            Statement::Switch { selector, ref cases } => {
                let outer_breaks = jumps.at_break.take();
                let bodies = cases.iter().filter(|case| !case.fall_through).map(|case| &case.body);
                let (end, behavior) = self.choice(selector, bodies, control, jumps);
                let mut after = std::mem::replace(&mut jumps.at_break, outer_breaks);
                self.rejoin(&mut after, behavior);
                return (if break_to_next(behavior) == NEXT { control } else { end }, break_to_next(behavior));
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repetition(body, continuing, break_if, control);
            }
            Statement::Break => {
                self.graph.merge(&mut jumps.at_break, &self.variables);
                return (control, BREAK);
            }
            Statement::Continue => {
                self.graph.merge(&mut jumps.at_continue, &self.variables);
                return (control, CONTINUE);
            }
            Statement::Return { value } => {
                let value = self.value(control, value);
                self.graph.depend(self.result, value);
                self.graph.merge(&mut self.at_return, &self.variables[..self.function.arguments.len()]);
                return (control, RETURN);
            }
            Statement::Emit(ref range) => range.clone().for_each(|expression| self.evaluate(expression, control)),
            Statement::Store { pointer, value } => {
                let value = self.value(control, [value]);
                self.store(pointer, value);
            }
            Statement::Call { function, ref arguments, result } => {
                self.call(function, arguments, result, control, span)
            }
            Statement::ControlBarrier(scope) | Statement::MemoryBarrier(scope) if scope != Barrier::SUB_GROUP => {
                self.must_be_uniform.push((control, span));
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let pointer = self.value(control, [pointer]);
                self.must_be_uniform.push((pointer, span));
                self.values[result.index()] = Some(control);
            }
            Statement::Atomic { result: Some(result), .. }
            | Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupGather { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. } => self.values[result.index()] = Some(VARYING),
            _ => {}
        }
        (control, NEXT)
    }

    fn choice<'b>(
        &mut self,
        selector: Handle<Expression>,
        arms: impl IntoIterator<Item = &'b Block>,
        control: Node,
        jumps: &mut Jumps,
    ) -> Flow {
        let (inside, before) = (self.value(control, [selector]), self.variables.clone());
        let (end, mut behavior, mut after) = (self.graph.node([]), 0, None);
        for arm in arms {
            self.variables.clone_from(&before);
            let (last, own) = self.block(arm, inside, jumps);
            self.graph.depend(end, last);
            self.rejoin(&mut after, own);
            behavior |= own;
        }
        (end, behavior)
    }

    fn repetition(
        &mut self,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
        control: Node,
    ) -> Flow {
        let head = self.graph.node([control]);
        self.variables = self.variables.iter().map(|&before| self.graph.node([before])).collect();
        let (at_head, mut jumps) = (self.variables.clone(), Jumps::default());
        let (end, mut behavior) = self.block(body, head, &mut jumps);
        if behavior & (NEXT | CONTINUE) != 0 {
            self.rejoin(&mut jumps.at_continue, behavior);
            let (last, _) = self.block(continuing, end, &mut Jumps::default());
            let repeats = self.value(last, break_if);
            self.graph.depend(head, repeats);
            at_head.iter().zip(&self.variables).for_each(|(&node, &again)| self.graph.depend(node, again));
            if break_if.is_some() {
                self.graph.merge(&mut jumps.at_break, &self.variables);
                behavior |= BREAK;
            }
        }
        self.rejoin(&mut jumps.at_break, 0);
        let behavior = break_to_next(behavior & !(NEXT | CONTINUE));
        (if behavior == NEXT { control } else { self.graph.node([head, end]) }, behavior)
    }

    /// Goes on from where other paths meet the present one, which gets there if its behavior has `NEXT`.
    fn rejoin(&mut self, others: &mut Option<Vec<Node>>, behavior: Behavior) {
        if behavior & NEXT != 0 {
            self.graph.merge(others, &self.variables);
        }
        if let Some(merged) = others {
            self.variables.clone_from(merged);
        }
    }
}
