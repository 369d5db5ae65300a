//! SPIR-V passes only pointers to whole function or private variables. naga refuses pointers into
//! other memory, and panics on a pointer to a part of a variable.
//!
//! So a function is copied for each kind of place that it is given. `f(&buffer.items[i])` becomes a
//! call with `i` alone, to a copy of `f` that finds `buffer.items[i]` for itself.

use super::walk;
use crate::problem::Problem;
use naga::{
    AddressSpace, Arena, Expression, Function, FunctionArgument, GlobalVariable, Handle, Module, Span, Statement, Type,
    front::Typifier, proc::TypeResolution,
};
use std::collections::HashMap;

/// Where a pointer leads, apart from the indices that are known only at run time.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    root: Root,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Global(Handle<GlobalVariable>),
    /// A whole variable, which is passed as a pointer of this type.
    Passed(Handle<Type>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Fixed(u32),
    /// An index, which is passed as a value of this type.
    Passed(Handle<Type>),
}

/// A function, and a route for each argument that cannot be passed as it is.
type Variant = (Handle<Function>, Vec<Option<Route>>);

struct Copier<'a> {
    /// Keeps the original functions until the end.
    module: &'a mut Module,
    /// Callees come before their callers, as naga demands.
    copies: Arena<Function>,
    known: HashMap<Variant, Handle<Function>>,
}

pub fn apply(module: &mut Module) -> Result<(), Problem> {
    if !is_needed(module) {
        return Ok(());
    }
    let callable = module.functions.iter().filter(|(_, function)| !takes_shared_memory(module, function));
    let unchanged: Vec<Variant> =
        callable.map(|(handle, function)| (handle, vec![None; function.arguments.len()])).collect();
    let mut entry_points = std::mem::take(&mut module.entry_points);
    let mut copier = Copier { module, copies: Arena::new(), known: HashMap::new() };
    for variant in unchanged {
        copier.copy(variant)?;
    }
    for entry in &mut entry_points {
        copier.redirect_calls(&mut entry.function)?;
    }
    (module.functions, module.entry_points) = (copier.copies, entry_points);
    Ok(())
}

fn is_needed(module: &mut Module) -> bool {
    if module.functions.iter().any(|(_, function)| takes_shared_memory(module, function)) {
        return true;
    }
    let is_pointer = |argument: &FunctionArgument| module.types[argument.ty].inner.pointer_space().is_some();
    let pointers: Vec<Vec<_>> =
        module.functions.iter().map(|(_, function)| function.arguments.iter().map(is_pointer).collect()).collect();
    let mut passes_a_part = false;
    for Function { body, expressions, .. } in walk::functions(module) {
        let is_part =
            |argument| matches!(expressions[argument], Expression::Access { .. } | Expression::AccessIndex { .. });
        walk::statements(body, &mut |statement| {
            if let Statement::Call { function, arguments, .. } = statement {
                let mut arguments = arguments.iter().zip(&pointers[function.index()]);
                passes_a_part |= arguments.any(|(&argument, &is_pointer)| is_pointer && is_part(argument));
            }
        });
    }
    passes_a_part
}

fn takes_shared_memory(module: &Module, function: &Function) -> bool {
    let mut spaces = function.arguments.iter().filter_map(|argument| module.types[argument.ty].inner.pointer_space());
    spaces.any(|space| !matches!(space, AddressSpace::Function | AddressSpace::Private))
}

impl Copier<'_> {
    fn copy(&mut self, variant: Variant) -> Result<Handle<Function>, Problem> {
        if let Some(&copy) = self.known.get(&variant) {
            return Ok(copy);
        }
        let mut function = self.module.functions[variant.0].clone();
        follow_routes(&mut function, &variant.1);
        self.redirect_calls(&mut function)?;
        let copy = self.copies.append(function, self.module.functions.get_span(variant.0));
        self.known.insert(variant, copy);
        Ok(copy)
    }

    fn redirect_calls(&mut self, caller: &mut Function) -> Result<(), Problem> {
        let types = walk::types(self.module, caller)?;
        let (expressions, mut outcome) = (&mut caller.expressions, Ok(()));
        walk::statements(&mut caller.body, &mut |statement| {
            if let (Statement::Call { function, arguments, result }, Ok(())) = (statement, &outcome) {
                outcome = self.redirect(function, arguments, expressions, &types);
                if let Some(result) = *result {
                    expressions[result] = Expression::CallResult(*function);
                }
            }
        });
        outcome
    }

    fn redirect(
        &mut self,
        callee: &mut Handle<Function>,
        arguments: &mut Vec<Handle<Expression>>,
        expressions: &Arena<Expression>,
        types: &Typifier,
    ) -> Result<(), Problem> {
        let mut routes = vec![None; self.module.functions[*callee].arguments.len()];
        for (index, argument) in std::mem::take(arguments).into_iter().enumerate() {
            let parameter = self.module.functions[*callee].arguments.get(index);
            let Some(parameter) = parameter.filter(|it| self.module.types[it.ty].inner.pointer_space().is_some())
            else {
                arguments.push(argument);
                continue;
            };
            // The validator will not see this argument, so its check is made here.
            if !self.module.compare_types(&types[argument], &TypeResolution::Handle(parameter.ty)) {
                let name = parameter.name.as_deref().unwrap_or_default();
                return Err(Problem::new(format!(
                    "this argument does not have the pointer type of the parameter `{name}`"
                ))
                .at(expressions.get_span(argument))
                .with_help("the address space, the type and the access mode must all match"));
            }
            routes[index] = Some(self.route(argument, arguments, expressions, types))
                .filter(|route| !route.steps.is_empty() || matches!(route.root, Root::Global(_)));
        }
        *callee = self.copy((*callee, routes))?;
        Ok(())
    }

    /// Also pushes what must be passed for the callee to find the place.
    fn route(
        &mut self,
        pointer: Handle<Expression>,
        passed: &mut Vec<Handle<Expression>>,
        expressions: &Arena<Expression>,
        types: &Typifier,
    ) -> Route {
        let mut route = match expressions[pointer] {
            Expression::GlobalVariable(global) => return Route { root: Root::Global(global), steps: Vec::new() },
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                self.route(base, passed, expressions, types)
            }
            _ => return Route { root: Root::Passed(self.pass(pointer, passed, types)), steps: Vec::new() },
        };
        route.steps.extend(match expressions[pointer] {
            Expression::Access { index, .. } => Some(Step::Passed(self.pass(index, passed, types))),
            Expression::AccessIndex { index, .. } => Some(Step::Fixed(index)),
            _ => None,
        });
        route
    }

    fn pass(
        &mut self,
        value: Handle<Expression>,
        passed: &mut Vec<Handle<Expression>>,
        types: &Typifier,
    ) -> Handle<Type> {
        passed.push(value);
        let inner = types.get(value, &self.module.types).clone();
        self.module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
    }
}

/// Replaces each routed parameter with those that its route passes, and its uses with the route's end.
fn follow_routes(function: &mut Function, routes: &[Option<Route>]) {
    let mut first_parameters = Vec::new();
    for (parameter, route) in std::mem::take(&mut function.arguments).into_iter().zip(routes) {
        first_parameters.push(function.arguments.len() as u32);
        let Some(route) = route else {
            function.arguments.push(parameter);
            continue;
        };
        let root = if let Root::Passed(ty) = route.root { Some(ty) } else { None };
        let indices = route.steps.iter().filter_map(|step| if let Step::Passed(ty) = *step { Some(ty) } else { None });
        function
            .arguments
            .extend(root.into_iter().chain(indices).map(|ty| FunctionArgument { ty, ..parameter.clone() }));
    }
    walk::rebuild(function, |expression, span, arena| {
        let Expression::FunctionArgument(old) = expression else { return arena.append(expression, span) };
        let mut next = first_parameters[old as usize];
        let mut parameter = || {
            next += 1;
            Expression::FunctionArgument(next - 1)
        };
        let Some(route) = &routes[old as usize] else { return arena.append(parameter(), span) };
        let root = match route.root {
            Root::Global(global) => Expression::GlobalVariable(global),
            Root::Passed(_) => parameter(),
        };
        route.steps.iter().fold(arena.append(root, span), |base, step| {
            let access = match *step {
                Step::Fixed(index) => Expression::AccessIndex { base, index },
                Step::Passed(_) => Expression::Access { base, index: arena.append(parameter(), span) },
            };
            arena.append(access, span)
        })
    });
}
