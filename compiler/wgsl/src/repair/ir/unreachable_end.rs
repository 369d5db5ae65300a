//! naga ends a function with a bare `return` unless its last statement returns, and then refuses that
//! `return` for having no value, even where nothing reaches it: after an endless loop, or dead code.

use super::walk;
use crate::problem::Problem;
use naga::{Block, Expression, Function, Module, Span, Statement};

/// The ways in which control can leave a statement, other than by returning.
#[derive(Clone, Copy, Default)]
struct Exits {
    next: bool,
    breaks: bool,
    continues: bool,
}

pub fn apply(module: &mut Module) -> Result<(), Problem> {
    walk::functions(module).try_for_each(mend)
}

fn mend(function: &mut Function) -> Result<(), Problem> {
    let Some(result) = &function.result else { return Ok(()) };
    let mut zero = None;
    let mut placeholder =
        || *zero.get_or_insert_with(|| function.expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED));
    exits(&mut function.body, true, &mut placeholder).map(drop).map_err(|last_statement| {
        let name = function.name.as_deref().unwrap_or_default();
        Problem::new(format!("`{name}` can reach its end without returning a value"))
            .at(last_statement)
            .with_help("end every path through it with `return VALUE;`")
    })
}

/// Gives each unreachable `return` of naga's a value. Fails at a reachable one, with the last statement before it.
fn exits(
    block: &mut Block,
    reached: bool,
    value: &mut impl FnMut() -> naga::Handle<Expression>,
) -> Result<Exits, Span> {
    let (mut total, mut previous) = (Exits { next: reached, ..Exits::default() }, Span::UNDEFINED);
    for (statement, span) in block.span_iter_mut() {
        let span = span.map_or(Span::UNDEFINED, |span| *span);
        previous = if span.is_defined() { span } else { previous };
        let reached = total.next;
        let mut inner = |block| exits(block, reached, value).map_err(|at| if at.is_defined() { at } else { previous });
        let these = match statement {
            // The user's own has a span.
            Statement::Return { value: None } if !span.is_defined() && reached => return Err(previous),
            Statement::Return { value: missing @ None } if !span.is_defined() => {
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
    Ok(total)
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
