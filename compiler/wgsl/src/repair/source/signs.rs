//! Tells from the tokens alone whether naga might take a shader and get it wrong. Other shaders are
//! rewritten only once naga has refused them, so that most never pay for a syntax tree.

use crate::lexer;
use std::collections::HashSet;

pub fn may_mislead_naga(source: &str) -> bool {
    let words: Vec<_> = lexer::tokens(source).map(|token| token.text).collect();
    let has = |word| words.contains(&word);
    has("frexp") && has("f16")
        || has("align") && nests_an_aligned_struct(&words)
        || words.windows(3).any(|words| matches!(words, [">", ">", amount] if is_64_or_more(amount)))
        || misreads_a_fixed_call(&words)
}

fn is_64_or_more(literal: &str) -> bool {
    literal.trim_end_matches('u').parse::<u64>().is_ok_and(|number| number >= 64)
}

fn nests_an_aligned_struct(words: &[&str]) -> bool {
    let (mut aligned, mut nested, mut inside) = (HashSet::new(), HashSet::new(), None);
    for pair in words.windows(2) {
        match (pair, inside) {
            (["struct" | "alias", name], _) => inside = Some(*name),
            (["}" | ";", _], _) => inside = None,
            (["@", "align"], Some(name)) => drop(aligned.insert(name)),
            ([_, name], Some(_)) => drop(nested.insert(*name)),
            _ => {}
        }
    }
    !aligned.is_disjoint(&nested)
}

/// A bracket that is still open.
struct Call<'a> {
    name: &'a str,
    arguments: usize,
    is_fixed: bool,
}

/// Among the calls that have a value before the shader runs, whether one is of a function that naga computes in `f32`
/// only. Or whether one makes a vector of vectors, and one what naga then misreads: a zero, a `select` or a matrix.
fn misreads_a_fixed_call(words: &[&str]) -> bool {
    let declared = |keywords: &[&str]| -> HashSet<&str> {
        words.windows(2).filter(|pair| keywords.contains(&pair[0])).map(|pair| pair[1]).collect()
    };
    let (fixed, functions) = (declared(&["const", "override", "alias", "struct"]), declared(&["fn"]));
    let aliases = if fixed.is_empty() { HashSet::new() } else { declared(&["alias"]) };
    let word = |at: usize, back: usize| words.get(at.wrapping_sub(back)).copied().unwrap_or_default();
    let (mut open, mut is_nested, mut is_misread) = (Vec::<Call>::new(), false, false);
    for (at, &current) in words.iter().enumerate() {
        match current {
            "(" => {
                // Only arrays have more than one word between `<` and `>`.
                let name = match (word(at, 1), word(at, 3)) {
                    (">", "<") => word(at, 4),
                    (name, _) => name,
                };
                open.push(Call { name, arguments: 1, is_fixed: !functions.contains(name) || fixed.contains(name) });
            }
            ")" if let Some(Call { name, arguments, is_fixed }) = open.pop() => {
                if let Some(outer) = open.last_mut() {
                    outer.is_fixed &= is_fixed;
                }
                if is_fixed
                    && matches!(name, "distance" | "faceForward" | "frexp" | "ldexp" | "modf" | "reflect" | "refract")
                {
                    return true;
                }
                let is_alias = is_fixed && aliases.contains(name);
                let size = match name.as_bytes() {
                    [b'v', b'e', b'c', size @ (b'3' | b'4'), ..] => usize::from(size - b'0'),
                    _ => 4 * usize::from(is_alias),
                };
                let is_zero = word(at, 1) == "(" && !name.ends_with("Barrier");
                is_nested |= is_fixed && (2..size).contains(&arguments);
                is_misread |= is_fixed && (is_zero || is_alias || name == "select" || name.starts_with("mat"));
            }
            _ if let Some(call) = open.last_mut().filter(|call| call.is_fixed) => match current {
                // That of `array<T, N>` parts no arguments.
                "," => call.arguments += usize::from(word(at + 1, 0) != ")" && !closes_a_template(&words[at + 1..])),
                _ if lexer::is_name(current) && !matches!(current, "true" | "false") => {
                    let is_variable = !matches!(word(at, 1), "." | "<") && !matches!(word(at + 1, 0), "(" | "<");
                    call.is_fixed = !is_variable || fixed.contains(current);
                }
                _ => {}
            },
            _ => {}
        }
    }
    is_nested && is_misread
}

fn closes_a_template(words: &[&str]) -> bool {
    let argument = words.iter().take_while(|word| !matches!(**word, "," | ";" | "<")).count();
    words[..(argument + 1).min(words.len())].windows(2).any(|pair| matches!(pair, [">", "(" | "," | ">"]))
}
