//! naga refuses `@diagnostic` on statements and blocks. The attribute only sets how loud the
//! warnings about uniformity are, which naga does not give, so it can go.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let blamed = code.within(problem.span).start;
    let at_block = problem.message.starts_with("expected `{`") && code.word(blamed + 1) == "diagnostic";
    if !at_block && !problem.message.contains("`@diagnostic(…)` attribute(s) not yet") {
        return Vec::new();
    }
    let attributes =
        code.builtin_calls("diagnostic").into_iter().filter(|call| code.word_before(call.whole.start) == "@");
    let is_severity = |word| matches!(word, "error" | "warning" | "info" | "off");
    let well_formed =
        attributes.filter(|call| call.arguments.len() == 2 && is_severity(code.word(call.arguments[0].start)));
    well_formed.map(|call| code.replace(call.whole.start - 1..call.whole.end, " ")).collect()
}
