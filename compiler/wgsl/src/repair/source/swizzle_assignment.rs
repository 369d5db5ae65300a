//! naga cannot assign to a swizzle. `v.zy += e;` becomes
//! `{ var t = v.zy; t += e; v.z = t[0]; v.y = t[1]; }`, and a swizzle of a swizzle takes two rounds.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let about_a_target = ["left-hand side of assignment", "must be a reference"];
    match about_a_target.iter().any(|complaint| problem.message.contains(complaint)) {
        true => through_a_copy(code, code.within(problem.span).start).unwrap_or_default(),
        false => Vec::new(),
    }
}

fn through_a_copy(code: &Code, blamed: usize) -> Option<Vec<Edit>> {
    let start = (0..blamed).rfind(|&at| matches!(code.word(at), ";" | "{" | "}"))? + 1;
    let end = code.next(";", blamed)?;
    // The header of a `for` has no room for a block.
    if code.word(start) == "for" || (start..end).any(|at| code.word(at) == "{") {
        return None;
    }
    let target = code.outermost(start..end).take_while(|&at| !matches!(code.word(at), "=" | "+" | "-"));
    let swizzle = target.filter(|&at| code.word_before(at) == "." && is_assignable_swizzle(code.word(at))).last()?;

    // The vector is named several times, so each of its indices is computed once, beforehand.
    let (mut indices, mut vector) = (String::new(), String::new());
    for at in code.outermost(start..swizzle - 1) {
        let close = code.closing(at).unwrap_or(at);
        if code.word(at) == "[" {
            indices += &format!("let shaderd_index_{at} = {}; ", code.text(at + 1..close));
            vector += &format!("[shaderd_index_{at}]");
        } else {
            vector += code.text(at..close + 1);
        }
    }
    let (letters, copy) = (code.word(swizzle), format!("shaderd_copy_{start}"));
    let stores = letters.chars().enumerate().map(|(at, letter)| format!("{vector}.{letter} = {copy}[{at}]; "));
    Some(vec![
        code.replace(start..swizzle + 1, format!("{{ {indices}var {copy} = {vector}.{letters}; {copy}")),
        code.replace(end..end + 1, format!("; {}}}", stores.collect::<String>())),
    ])
}

fn is_assignable_swizzle(word: &str) -> bool {
    let distinct_among = |letters: &str| letters.chars().filter(|&letter| word.contains(letter)).count() == word.len();
    word.len() > 1 && (distinct_among("xyzw") || distinct_among("rgba"))
}
