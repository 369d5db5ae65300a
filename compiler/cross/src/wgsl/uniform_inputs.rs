//! naga's reader copies each built-in input to a private variable, and WGSL takes no such variable for uniform.
//! So that a barrier can depend on `gl_WorkGroupID` and its like, they become parameters instead.

use naga::{
    Block, Expression, Function, FunctionArgument, GlobalVariable, Handle, LocalVariable, Module, Span, Statement,
};
use shaderd_wgsl::{conformance, walk};

pub fn pass_as_parameters(module: &mut Module) {
    // An entry point without the input could not pass it on.
    let [entry] = &module.entry_points[..] else { return };
    if !conformance::has_barrier(module) {
        return;
    }
    let main = &entry.function;
    let copy = |statement: &Statement| {
        let &Statement::Store { pointer, value } = statement else { return None };
        match (&main.expressions[pointer], &main.expressions[value]) {
            (&Expression::GlobalVariable(global), &Expression::FunctionArgument(index))
                if conformance::is_uniform(main.arguments[index as usize].binding.as_ref()) =>
            {
                Some((global, value))
            }
            _ => None,
        }
    };
    for (global, input) in main.body.iter().filter_map(copy).collect::<Vec<_>>() {
        let GlobalVariable { name, ty, .. } = module.global_variables[global].clone();
        let parameter = FunctionArgument { name, ty, binding: None };
        // Each function comes after those that it calls.
        let mut takers = Vec::new();
        for (handle, function) in module.functions.iter_mut() {
            takers.extend(take(function, global, &parameter, &takers).then_some(handle));
        }
        pass(&mut module.entry_points[0].function.body, &takers, input);
    }
}

/// Gives a function the parameter, if it needs it.
fn take(
    function: &mut Function,
    global: Handle<GlobalVariable>,
    parameter: &FunctionArgument,
    takers: &[Handle<Function>],
) -> bool {
    let value = Expression::FunctionArgument(function.arguments.len() as u32);
    let mention = Expression::GlobalVariable(global);
    let pointer = function.expressions.fetch_if(|expression| *expression == mention);
    let mut calls_taker = false;
    walk::statements(&mut function.body, &mut |statement| {
        calls_taker |= matches!(statement, Statement::Call { function, .. } if takers.contains(function));
    });
    if pointer.is_none() && !calls_taker {
        return false;
    }
    function.arguments.push(parameter.clone());
    let value = function.expressions.append(value, Span::UNDEFINED);
    pass(&mut function.body, takers, value);
    if let Some(pointer) = pointer {
        let copy = LocalVariable { name: parameter.name.clone(), ty: parameter.ty, init: None };
        let copy = Expression::LocalVariable(function.local_variables.append(copy, Span::UNDEFINED));
        function.expressions.iter_mut().filter(|(_, old)| **old == mention).for_each(|(_, old)| *old = copy.clone());
        function.body.splice(..0, Block::from_vec(vec![Statement::Store { pointer, value }]));
    }
    true
}

fn pass(body: &mut Block, takers: &[Handle<Function>], value: Handle<Expression>) {
    walk::statements(body, &mut |statement| {
        if let Statement::Call { function, arguments, .. } = statement
            && takers.contains(function)
        {
            arguments.push(value);
        }
    });
}
