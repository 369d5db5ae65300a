//! What the WGSL specification forbids and naga allows. A browser refuses such a shader.
//!
//! Invariant: no valid shader gets a problem here. Where a rule cannot tell, it stays silent.
//! The rules run on every shader, so they read tokens and naga's IR, and parse nothing again.

mod aliasing;
mod arguments;
mod attributes;
mod behaviors;
mod extensions;
mod locals;
mod operators;
mod stages;
mod types;
mod uniformity;

pub use uniformity::{has_barrier, is_uniform};

pub use operators::binary_operators;

use crate::{declarations::declarations, lexer, problem::Problem, walk::each_function};
use naga::{Block, Module, Statement};

/// Enough to show the kinds of fault in a shader that repeats them.
const MOST_PROBLEMS: usize = 20;

/// The first reason for a browser to refuse a text. naga parsed all of it but `directives` as `module`.
pub fn first_violation(directives: &str, parsed: &str, module: &Module) -> Option<String> {
    let in_text = check_text(&[directives, parsed].concat(), module)?;
    in_text.into_iter().chain(check_module(module, parsed)).next().map(|problem| problem.message)
}

/// The problems that a text's tokens show. `None` for a shader that says it is for wgpu alone.
/// `module` is the text's IR, with the same names.
pub(crate) fn check_text(source: &str, module: &Module) -> Option<Vec<Problem>> {
    let mut tokens = Vec::with_capacity(source.len() / 4);
    tokens.extend(lexer::tokens(source));
    let declarations: Vec<_> = declarations(&tokens).collect();
    if extensions::is_for_wgpu(&declarations) {
        return None;
    }
    let mut problems = Vec::new();
    operators::check(source, &tokens, &mut problems);
    extensions::check(&tokens, &declarations, &mut problems);
    for &declaration in &declarations {
        attributes::check(declaration, module, &mut problems);
        locals::check(declaration, &mut problems);
    }
    problems.truncate(MOST_PROBLEMS);
    Some(problems)
}

/// The problems in a module as naga's parser made it, which need not be valid.
pub(crate) fn check_module(module: &Module, source: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    arguments::check(module, source, &mut problems);
    each_function(module).for_each(|function| behaviors::check(function, &mut problems));
    aliasing::check(module, &mut problems);
    stages::check(module, &mut problems);
    types::check(module, &mut problems);
    uniformity::check(module, &mut problems);
    problems.truncate(MOST_PROBLEMS);
    problems
}

/// Visits each statement, at any depth.
fn visit_statements<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Statement, naga::Span)) {
    for (statement, &span) in block.span_iter() {
        visit(statement, span);
        match statement {
            Statement::Block(inner) => visit_statements(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                visit_statements(first, visit);
                visit_statements(second, visit);
            }
            Statement::Switch { cases, .. } => cases.iter().for_each(|case| visit_statements(&case.body, visit)),
            _ => {}
        }
    }
}
