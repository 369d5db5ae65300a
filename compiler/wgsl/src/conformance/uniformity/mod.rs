//! The specification's uniformity analysis, for barriers: it must show that a workgroup reaches each one together.
//!
//! Derivatives and subgroup operations are left out, since a `@diagnostic` that the IR has lost can excuse them.

mod flow;
mod graph;
mod memory;

use super::visit_statements;
use crate::{problem::Problem, walk::each_function};
use graph::{Graph, Inputs, Node};
use naga::{Binding, BuiltIn, Expression, Function, Handle, Module, Span, Statement, Type, TypeInner};

/// A function's inputs are these two, then each parameter, then what each parameter points to.
const VARYING: Node = 0;
const CALL_SITE: Node = 1;
const FIRST_PARAMETER: Node = 2;

/// A function, as its callers see it.
struct Summary {
    must_be_uniform: Inputs,
    result: Inputs,
    /// What each parameter points to afterwards.
    pointees: Vec<Inputs>,
}

struct Analysis<'a> {
    module: &'a Module,
    function: &'a Function,
    callees: &'a [Summary],
    graph: Graph,
    /// By expression. `None` for a constant.
    values: Vec<Option<Node>>,
    /// What each parameter points to, then each local variable, at this point.
    variables: Vec<Node>,
    at_return: Option<Vec<Node>>,
    result: Node,
    must_be_uniform: Vec<(Node, Span)>,
}

pub fn check(module: &Module, problems: &mut Vec<Problem>) {
    if !has_barrier(module) {
        return;
    }
    let mut summaries = Vec::new();
    for (index, function) in each_function(module).enumerate() {
        let is_entry_point = index >= module.functions.len();
        summaries.push(Analysis::new(module, function, &summaries, is_entry_point).summarize(problems));
    }
}

pub fn has_barrier(module: &Module) -> bool {
    let mut found = false;
    for function in each_function(module) {
        visit_statements(&function.body, &mut |statement, _| {
            use Statement::{ControlBarrier, MemoryBarrier, WorkGroupUniformLoad};
            found |= matches!(statement, ControlBarrier(_) | MemoryBarrier(_) | WorkGroupUniformLoad { .. });
        });
    }
    found
}

/// Whether a built-in value is the same in all of a workgroup.
pub fn is_uniform(binding: Option<&Binding>) -> bool {
    use BuiltIn::{NumSubgroups, NumWorkGroups, SubgroupSize, WorkGroupId};
    matches!(binding, Some(Binding::BuiltIn(WorkGroupId | NumWorkGroups | SubgroupSize | NumSubgroups)))
}

impl<'a> Analysis<'a> {
    fn new(module: &'a Module, function: &'a Function, callees: &'a [Summary], is_entry_point: bool) -> Self {
        let (mut graph, count) = (Graph::default(), function.arguments.len());
        let inputs: Vec<_> = (0..FIRST_PARAMETER + 2 * count).map(|_| graph.node([])).collect();
        for (node, parameter) in (FIRST_PARAMETER..).zip(&function.arguments).filter(|_| is_entry_point) {
            if !is_uniform(parameter.binding.as_ref()) && !has_uniform_members(&module.types[parameter.ty]) {
                graph.depend(node, VARYING);
            }
        }
        let value = |(_, expression): (Handle<_>, &Expression)| match *expression {
            Expression::FunctionArgument(index) => Some(FIRST_PARAMETER + index as usize),
            _ => None,
        };
        let mut variables = inputs[FIRST_PARAMETER + count..].to_vec();
        variables.resize(count + function.local_variables.len(), CALL_SITE);
        let (values, result) = (function.expressions.iter().map(value).collect(), graph.node([]));
        Self {
            module,
            function,
            callees,
            graph,
            values,
            variables,
            at_return: None,
            result,
            must_be_uniform: Vec::new(),
        }
    }

    fn summarize(mut self, problems: &mut Vec<Problem>) -> Summary {
        self.block(&self.function.body, CALL_SITE, &mut flow::Jumps::default());
        let count = self.function.arguments.len();
        let inputs = self.graph.inputs_of_each(FIRST_PARAMETER + 2 * count);
        if let Some(&(_, span)) = self.must_be_uniform.iter().find(|&&(node, _)| inputs[node] >> VARYING & 1 == 1) {
            let problem = Problem::new("a barrier must be reached by the whole workgroup, and this one may not be");
            problems.push(problem.at(span).with_help(
                "let no `if`, loop or `return` before it depend on an invocation's id, a module's `var<private>` \
                 or writable memory; `workgroupUniformLoad` gives a uniform value",
            ));
        }
        let required = self.must_be_uniform.iter().fold(0, |all, &(node, _)| all | inputs[node]);
        let pointees = self.at_return.unwrap_or(self.variables).iter().take(count).map(|&node| inputs[node]).collect();
        Summary { must_be_uniform: required & !(1 << VARYING), result: inputs[self.result], pointees }
    }
}

fn has_uniform_members(ty: &Type) -> bool {
    matches!(&ty.inner, TypeInner::Struct { members, .. } if members.iter().all(|it| is_uniform(it.binding.as_ref())))
}
