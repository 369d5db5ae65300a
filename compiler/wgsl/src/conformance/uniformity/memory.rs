//! How uniformity passes through values, variables and calls.

use super::{
    Analysis, VARYING,
    graph::{Node, select},
};
use crate::{
    conformance::aliasing::{Root, root},
    walk,
};
use naga::{AddressSpace, Expression, Function, Handle, ImageClass, Span, StorageAccess, TypeInner};

type Operand = Handle<Expression>;

impl Analysis<'_> {
    /// A node for these operands, as read at a point of control.
    pub(super) fn value(&mut self, control: Node, operands: impl IntoIterator<Item = Operand>) -> Node {
        self.graph.node(operands.into_iter().filter_map(|operand| self.values[operand.index()]).chain([control]))
    }

    pub(super) fn evaluate(&mut self, handle: Operand, control: Node) {
        let mut expression = self.function.expressions[handle].clone();
        let node = self.value(control, walk::expression_operands(&mut expression).into_iter().map(|operand| *operand));
        if let Expression::Load { pointer: source } | Expression::ImageLoad { image: source, .. } = expression
            && let Some(contents) = self.contents(source)
        {
            self.graph.depend(node, contents);
        }
        self.values[handle.index()] = Some(node);
    }

    pub(super) fn store(&mut self, pointer: Operand, value: Node) {
        let Some(variable) = self.variable(pointer) else { return };
        let stored = self.value(value, [pointer]);
        if matches!(self.function.expressions[pointer], Expression::Access { .. } | Expression::AccessIndex { .. }) {
            self.graph.depend(stored, self.variables[variable]);
        }
        self.variables[variable] = stored;
    }

    pub(super) fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: &[Operand],
        result: Option<Operand>,
        control: Node,
        span: Span,
    ) {
        let Some(summary) = self.callees.get(callee.index()) else { return };
        let mut inputs = vec![VARYING, control];
        inputs.extend(arguments.iter().map(|&argument| self.value(control, [argument])));
        inputs.extend(arguments.iter().map(|&argument| self.contents(argument).unwrap_or(control)));
        self.must_be_uniform.push((self.graph.node(select(&inputs, summary.must_be_uniform)), span));
        if let Some(result) = result {
            self.values[result.index()] = Some(self.graph.node(select(&inputs, summary.result)));
        }
        for (&argument, &pointee) in arguments.iter().zip(&summary.pointees) {
            let stored = self.graph.node(select(&inputs, pointee).chain([control]));
            self.store(argument, stored);
        }
    }

    /// What a pointer or texture leads to. `None` for memory that nothing can write.
    fn contents(&self, source: Operand) -> Option<Node> {
        if let Some(variable) = self.variable(source) {
            return Some(self.variables[variable]);
        }
        let (space, ty) = match root(self.function, source)? {
            Root::Global(global) => {
                (Some(self.module.global_variables[global].space), self.module.global_variables[global].ty)
            }
            Root::Parameter(index) => (None, self.function.arguments[index as usize].ty),
            Root::Local(_) => return None,
        };
        let ty = &self.module.types[ty].inner;
        let is_writable = match (space.or(ty.pointer_space()), ty) {
            (Some(AddressSpace::Private | AddressSpace::WorkGroup), _) => true,
            (Some(AddressSpace::Storage { access }), _)
            | (_, &TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }) => {
                access.contains(StorageAccess::STORE)
            }
            _ => false,
        };
        is_writable.then_some(VARYING)
    }

    /// The place in `variables` of the function's own memory that a pointer leads into.
    fn variable(&self, pointer: Operand) -> Option<usize> {
        let parameters = &self.function.arguments;
        match root(self.function, pointer)? {
            Root::Local(local) => Some(parameters.len() + local.index()),
            Root::Parameter(index) => {
                let space = self.module.types[parameters[index as usize].ty].inner.pointer_space();
                (space == Some(AddressSpace::Function)).then_some(index as usize)
            }
            Root::Global(_) => None,
        }
    }
}
