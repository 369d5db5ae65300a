//! naga cannot assign to a swizzle. `v.zy += e;` becomes
//! `{ var t = v.zy; t += e; v.z = t[0]; v.y = t[1]; }`, and a swizzle of a swizzle takes two rounds.

use super::code::Code;
use crate::{problem::Problem, text::Edit};
use std::{collections::HashSet, ops::Range};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let blamed = blamed_statement(code, problem).filter(|statement| !is_in_for_header(code, statement));
    let Some(blamed) = blamed else { return Vec::new() };
    let Some(mut edits) = through_a_copy(code, blamed.clone()) else { return Vec::new() };
    // naga reports one at a time, and each round reads the whole shader.
    edits.extend(
        plain_assignments(code)
            .filter(|other| *other != blamed)
            .filter_map(|other| through_a_copy(code, other))
            .flatten(),
    );
    edits
}

/// The statements like `v.xy = e;` and `v.xy += e;` whose swizzle no struct has as a member.
fn plain_assignments(code: &Code) -> impl Iterator<Item = Range<usize>> {
    let structs = code.positions_of("struct").filter_map(|at| Some(at..code.closing(at + 2)?));
    let declared: HashSet<_> = structs.flatten().map(|at| code.word(at)).collect();
    code.positions_of(".").filter_map(move |dot| {
        let (start, letters) = (dot.checked_sub(1)?, code.word(dot + 1));
        let assigns = matches!([2, 3].map(|after| code.word(dot + after)), ["+" | "-" | "*" | "/", "="])
            || code.word(dot + 2) == "=" && code.word(dot + 3) != "=";
        let is_plain = assigns && is_boundary(code.word_before(start)) && !declared.contains(letters);
        let end = is_plain.then(|| (dot..code.tokens.len()).find(|&at| is_boundary(code.word(at))))??;
        Some(start..end).filter(|statement| !is_in_for_header(code, statement))
    })
}

fn is_boundary(word: &str) -> bool {
    matches!(word, ";" | "{" | "}")
}

/// The header of a `for` has no room for a block.
pub fn verdict(code: &Code, problem: &Problem) -> Option<Problem> {
    let is_swizzle = problem.help.as_ref().is_some_and(|help| help.contains("swizzle"));
    blamed_statement(code, problem)
        .filter(|statement| is_swizzle && is_in_for_header(code, statement))
        .map(|_| Problem::our_limit("cannot assign to a swizzle in the header of a `for`").at(problem.span))
}

/// From the end of the statement before it, up to the next `;` or `{`.
fn blamed_statement(code: &Code, problem: &Problem) -> Option<Range<usize>> {
    const COMPLAINTS: [&str; 3] = ["left-hand side of assignment", "must be a reference", "requires reference type"];
    COMPLAINTS.iter().find(|&complaint| problem.message.contains(complaint))?;
    let blamed = code.within(problem.span).start;
    let is_boundary = |&at: &usize| is_boundary(code.word(at));
    Some((0..blamed).rfind(is_boundary)? + 1..(blamed..code.tokens.len()).find(is_boundary)?)
}

fn is_in_for_header(code: &Code, statement: &Range<usize>) -> bool {
    code.word(statement.start) == "for" || code.word(statement.end) != ";"
}

fn through_a_copy(code: &Code, Range { start, end }: Range<usize>) -> Option<Vec<Edit>> {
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
