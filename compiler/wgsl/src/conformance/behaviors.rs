//! The specification's behavior analysis: the ways in which control can leave each statement.

use crate::problem::Problem;
use naga::{Block, Function, Statement};

/// A set of the constants below.
pub type Behavior = u8;
pub const NEXT: Behavior = 1;
pub const BREAK: Behavior = 2;
pub const CONTINUE: Behavior = 4;
pub const RETURN: Behavior = 8;
/// Reaches a `return` that naga added at the function's end.
const END: Behavior = 16;

pub fn check(function: &Function, problems: &mut Vec<Problem>) {
    let behavior = of_block(&function.body, problems);
    if function.result.is_some() && behavior & (NEXT | END) != 0 {
        // Only after a `discard` does naga itself let this pass.
        let last = function.body.span_iter().map(|(_, &span)| span).filter(|span| span.is_defined()).last();
        let problem = Problem::new("the function can reach its end without returning a value");
        problems.push(problem.at(last.unwrap_or_default()).with_help("add `return VALUE;`, even after `discard`"));
    }
}

fn of_block(block: &Block, problems: &mut Vec<Problem>) -> Behavior {
    let mut total = NEXT;
    for (statement, &span) in block.span_iter() {
        let own = match statement {
            Statement::Return { .. } if !span.is_defined() => END,
            Statement::Return { .. } => RETURN,
            Statement::Break => BREAK,
            Statement::Continue => CONTINUE,
            Statement::Block(inner) => of_block(inner, problems),
            Statement::If { accept, reject, .. } => of_block(accept, problems) | of_block(reject, problems),
            Statement::Switch { cases, .. } => {
                // Only the empty cases that stand for a list of selectors fall through.
                let bodies = cases.iter().filter(|case| !case.fall_through);
                break_to_next(bodies.fold(0, |any, case| any | of_block(&case.body, problems)))
            }
            Statement::Loop { body, continuing, break_if } => {
                let (body, _) = (of_block(body, problems), of_block(continuing, problems));
                let breaks_if = break_if.is_some() && body & (NEXT | CONTINUE) != 0;
                let exits = break_to_next(body & !(NEXT | CONTINUE) | if breaks_if { BREAK } else { 0 });
                if exits == 0 {
                    let problem = Problem::new("this loop has no way out").at(span);
                    problems.push(problem.with_help("give it a `break`, `break if` or `return` that can be reached"));
                }
                exits
            }
            _ => NEXT,
        };
        if total & NEXT != 0 {
            total = total & !NEXT | own;
        }
    }
    total
}

pub fn break_to_next(behavior: Behavior) -> Behavior {
    if behavior & BREAK == 0 { behavior } else { behavior & !BREAK | NEXT }
}
