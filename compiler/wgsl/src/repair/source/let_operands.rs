//! naga takes a `let` with a literal value for a constant, and so refuses it as a zero divisor, an
//! overlong shift or a stray index. WGSL defines all three at run time. naga does not look into a `var`.

use super::{code::Code, scope};
use crate::{problem::Problem, text::Edit};

const COMPLAINTS: [&str; 4] = ["Division by zero", "Shift amount exceeds", "Accessing index", "negative index"];

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    if !COMPLAINTS.iter().any(|complaint| problem.message.contains(complaint)) {
        return Vec::new();
    }
    let blamed = code.within(problem.span);
    let visible = scope::visible_at(code, blamed.start);
    // The operand at fault comes last. Pointers and textures, which no `var` can hold, come before it.
    let is_value = |&at: &usize| !matches!(code.word_before(at), "." | "*") && !matches!(code.word(at + 1), "." | "[");
    let declarations =
        blamed.rev().filter(is_value).filter_map(|at| visible.iter().rfind(|seen| seen.name == code.word(at)));
    let lets =
        declarations.filter(|declaration| declaration.keyword == "let").map(|declaration| declaration.tokens.start);
    lets.take(1).map(|at| code.replace(at..at + 1, "var")).collect()
}
