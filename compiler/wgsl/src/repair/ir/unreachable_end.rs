//! naga ends a function with a bare `return` unless its last statement returns, and then refuses that
//! `return` for having no value, even where nothing reaches it: after an endless loop, or dead code.

use super::walk;
use crate::{problem::Problem, validation::function_name_span};
use naga::{Block, Expression, Function, Module, Span, Statement};

/// The ways in which control can leave a statement, other than by returning.
#[derive(Clone, Copy, Default)]
struct Exits {
    next: bool,
    breaks: bool,
    continues: bool,
}

pub fn apply(module: &mut Module, source: &str) -> Result<(), Problem> {
    walk::functions(module).try_for_each(|function| mend(function, source))
}

fn mend(function: &mut Function, source: &str) -> Result<(), Problem> {
    let Some(result) = &function.result else { return Ok(()) };
    let mut zero = None;
    let mut placeholder =
        || *zero.get_or_insert_with(|| function.expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED));
    if exits(&mut function.body, true, &mut placeholder).is_some() {
        return Ok(());
    }
    let name = function.name.as_deref().unwrap_or_default();
    Err(Problem::new(format!("`{name}` can reach its end without returning a value"))
        .at(function_name_span(source, name))
        .with_help("end every path through it with `return VALUE;`"))
}

/// Gives each unreachable `return` of naga's a value. `None` if one can be reached.
fn exits(block: &mut Block, reached: bool, value: &mut impl FnMut() -> naga::Handle<Expression>) -> Option<Exits> {
    let mut total = Exits { next: reached, ..Exits::default() };
    for (statement, span) in block.span_iter_mut() {
        let (reached, is_nagas) = (total.next, !span.is_some_and(|span| span.is_defined()));
        let mut inner = |block| exits(block, reached, value);
        let these = match statement {
            Statement::Return { value: None } if is_nagas && reached => return None,
            Statement::Return { value: missing @ None } if is_nagas => {
                *missing = Some(value());
                Exits::default()
            }
            // naga takes `discard` to end the function, as SPIR-V's does.
            Statement::Return { .. } | Statement::Kill => Exits::default(),
            Statement::Break => Exits { breaks: reached, ..Exits::default() },
            Statement::Continue => Exits { continues: reached, ..Exits::default() },
            Statement::Block(block) => inner(block)?,
            Statement::If { accept, reject, .. } => inner(accept)?.or(inner(reject)?),
            Statement::Switch { cases, .. } => {
                // Only the empty cases that stand for a list of selectors fall through.
                let mut bodies = cases.iter_mut().filter(|case| !case.fall_through);
                let any =
                    bodies.try_fold(Exits::default(), |any, case| inner(&mut case.body).map(|one| any.or(one)))?;
                Exits { next: any.next || any.breaks, breaks: false, ..any }
            }
            Statement::Loop { body, break_if, .. } => {
                let body = inner(body)?;
                Exits { next: body.breaks || break_if.is_some() && (body.next || body.continues), ..Exits::default() }
            }
            _ => Exits { next: reached, ..Exits::default() },
        };
        total = Exits { next: these.next, ..total.or(these) };
    }
    Some(total)
}

impl Exits {
    fn or(self, other: Self) -> Self {
        Self {
            next: self.next | other.next,
            breaks: self.breaks | other.breaks,
            continues: self.continues | other.continues,
        }
    }
}
