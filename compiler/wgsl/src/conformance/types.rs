//! Types in places that cannot hold them. naga checks some only where a variable or an entry point has them.

use super::visit_statements;
use crate::{problem::Problem, walk::each_function};
use naga::{
    AddressSpace, ArraySize, Binding, Expression, Function, Handle, Interpolation, Module, Sampling, ScalarKind, Span,
    Statement, StorageAccess, Type, TypeInner,
};

pub fn check(module: &Module, problems: &mut Vec<Problem>) {
    let mut report = |fault: Option<&str>, span| {
        problems.extend(fault.map(|fault| Problem::new(fault).at(span).with_help("correct the declaration")));
    };
    for (handle, global) in module.global_variables.iter() {
        report(stored_in(global.space, global.ty, module), module.global_variables.get_span(handle));
    }
    for (handle, ty) in module.types.iter() {
        let TypeInner::Struct { members, .. } = &ty.inner else { continue };
        let fault = members.iter().find_map(|member| varying(member.binding.as_ref()?, &module.types[member.ty].inner));
        report(fault, module.types.get_span(handle));
    }
    for function in each_function(module) {
        for (index, parameter) in (0..).zip(&function.arguments) {
            let fault = match &module.types[parameter.ty].inner {
                &TypeInner::Pointer { base, space } => stored_in(space, base, module),
                TypeInner::Array { size: ArraySize::Pending(_), .. } => {
                    Some("an array that an override sizes cannot be passed by value")
                }
                other => parameter.binding.as_ref().and_then(|binding| varying(binding, other)),
            };
            if fault.is_some() {
                report(fault, span_of_parameter(function, index));
            }
        }
        if let Some(result) = &function.result
            && let Some(fault) = result.binding.as_ref().and_then(|own| varying(own, &module.types[result.ty].inner))
        {
            report(Some(fault), span_of_return(function));
        }
    }
}

fn stored_in(space: AddressSpace, ty: Handle<Type>, module: &Module) -> Option<&'static str> {
    let has_atomic = || holds(ty, module, &|inner| matches!(inner, TypeInner::Atomic(_)));
    let has_bool = || holds(ty, module, &|inner| inner.scalar_kind() == Some(ScalarKind::Bool));
    match space {
        AddressSpace::Storage { access: StorageAccess::STORE } => Some("a buffer cannot be `write` only"),
        AddressSpace::Storage { access: StorageAccess::LOAD }
        | AddressSpace::Function
        | AddressSpace::Private
        | AddressSpace::Uniform
            if has_atomic() =>
        {
            Some("an atomic must be in workgroup memory or in `read_write` storage")
        }
        AddressSpace::Storage { .. } | AddressSpace::Uniform if has_bool() => Some("a buffer cannot hold a `bool`"),
        _ => None,
    }
}

fn holds(ty: Handle<Type>, module: &Module, is_wanted: &impl Fn(&TypeInner) -> bool) -> bool {
    // A struct can hold another many times over, so each is looked into once.
    let (mut pending, mut is_seen) = (vec![ty], vec![false; module.types.len()]);
    while let Some(ty) = pending.pop() {
        match &module.types[ty].inner {
            _ if std::mem::replace(&mut is_seen[ty.index()], true) => {}
            TypeInner::Array { base, .. } => pending.push(*base),
            TypeInner::Struct { members, .. } => pending.extend(members.iter().map(|member| member.ty)),
            leaf if is_wanted(leaf) => return true,
            _ => {}
        }
    }
    false
}

fn varying(binding: &Binding, ty: &TypeInner) -> Option<&'static str> {
    let &Binding::Location { interpolation, sampling, .. } = binding else { return None };
    let kind = ty.vector_size_and_scalar().map(|(_, scalar)| scalar.kind);
    let is_flat = interpolation == Some(Interpolation::Flat);
    match (kind, sampling) {
        (None | Some(ScalarKind::Bool), _) => Some("`@location` takes only a number or a vector of numbers"),
        (Some(ScalarKind::Sint | ScalarKind::Uint), _) if interpolation.is_some() && !is_flat => {
            Some("an integer can only have `@interpolate(flat)`")
        }
        (_, Some(sampling)) if is_flat != matches!(sampling, Sampling::First | Sampling::Either) => {
            Some("`first` and `either` go with `flat`, and no other sampling does")
        }
        _ => None,
    }
}

fn span_of_parameter(function: &Function, index: u32) -> Span {
    let found = function.expressions.fetch_if(|expression| *expression == Expression::FunctionArgument(index));
    found.map(|handle| function.expressions.get_span(handle)).unwrap_or_default()
}

/// naga keeps none for the result's declaration.
fn span_of_return(function: &Function) -> Span {
    let mut first = None;
    visit_statements(&function.body, &mut |statement, span| {
        first = first.or(matches!(statement, Statement::Return { .. }).then_some(span));
    });
    first.unwrap_or_default()
}
