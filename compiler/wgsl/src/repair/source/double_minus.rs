//! naga reads `a--b` as a decrement, where WGSL means `a - -b`.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let blamed = code.within(problem.span);
    let before = blamed.start.checked_sub(1).map(|at| code.tokens[at]);
    // After anything but an operand it is a C programmer's `--i`, which must stay an error.
    let after_operand = before.is_some_and(|token| {
        token.is_number() || matches!(token.text, ")" | "]") || token.is_name() && token.text != "return"
    });
    let splits = code.text(blamed.clone()) == "--" && after_operand && !matches!(code.word(blamed.end), ";" | ")");
    splits.then(|| code.replace(blamed, "- -")).into_iter().collect()
}
