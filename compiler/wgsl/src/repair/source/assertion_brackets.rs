//! naga takes a bracket after `const_assert` to enclose the whole condition, and so refuses
//! `const_assert (a + b) == c;`. Another pair around it all makes that true.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let blamed = code.within(problem.span).start;
    let closes_before_the_blame = |&at: &usize| code.closing(at + 1).is_some_and(|close| close + 1 == blamed);
    let assertion = code.positions_of("const_assert").find(closes_before_the_blame);
    let condition = assertion.and_then(|at| Some(at + 1..code.next(";", blamed)?));
    match condition {
        Some(condition) if problem.message.starts_with("expected `;`") && is_operator(code.word(blamed)) => {
            code.surround(condition, "(", ")").into()
        }
        _ => Vec::new(),
    }
}

/// After anything else, it is the semicolon that is missing.
fn is_operator(word: &str) -> bool {
    word.starts_with(['=', '!', '<', '>', '&', '|', '^', '+', '-', '*', '/', '%', '.', '['])
}
