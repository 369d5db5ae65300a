//! Decides `@if(…) { … }`, which the `wesl` crate cannot read among declarations. The braces make no scope.

use super::defines;
use crate::{
    declarations::{extent, group_length},
    directives::condition,
    heading,
    lexer::{self, Token},
    problem::Problem,
    text::{Edit, Text},
};
use shaderd_model::Options;

/// An `@if` and the `@elif`s that have followed it.
struct Chain {
    /// An error matters only once the chain has a block. Until then it is the linker's to find.
    is_taken: Result<bool, Problem>,
    has_block: bool,
}

pub fn flatten(text: &Text, options: &Options) -> Result<Text, Problem> {
    let tokens: Vec<_> = lexer::tokens(text.as_str()).collect();
    // One for each bracket that is open.
    let mut chains: Vec<Option<Chain>> = vec![None];
    let (mut edits, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let Some(attribute) = conditional_attribute(&tokens[at..]) else {
            match token.text {
                "{" | "(" => chains.push(None),
                "}" | ")" if chains.len() > 1 => _ = chains.pop(),
                _ => {}
            }
            at += 1;
            continue;
        };
        at += attribute.len();
        let slot = chains.last_mut().expect("the module's own is never closed");
        let is_first = attribute[1].text == "if";
        let earlier = if is_first { Some(Chain { is_taken: Ok(false), has_block: false }) } else { slot.take() };
        let Some(earlier) = earlier else {
            let problem = Problem::new(format!("this `@{}` follows no `@if`", attribute[1].text));
            return Err(problem.at(token.range().into()).with_help("put it right after what its `@if` applies to"));
        };
        let is_block = tokens.get(at).is_some_and(|next| next.text == "{");
        let is_active = earlier.is_taken.clone().and_then(|is_taken| Ok(!is_taken && holds(attribute, options)?));
        let is_taken = is_active.clone().and_then(|is_active| Ok(is_active || earlier.is_taken?));
        *slot = (attribute[1].text != "else").then_some(Chain { is_taken, has_block: earlier.has_block || is_block });

        if is_block {
            let block = closed_block(&tokens[at..])?;
            if is_active? {
                edits.push(Edit::replace(token.start..block[0].end(), " "));
                edits.push(Edit::replace(block[block.len() - 1].range(), " "));
            } else {
                edits.push(Edit::replace(token.start..extent(block).end, " "));
                at += block.len();
            }
        } else if earlier.has_block {
            edits.push(Edit::replace(extent(attribute), format!("@if({})", is_active?)));
        }
    }
    Ok(if edits.is_empty() { text.clone() } else { heading::gather(text.edited(edits)) })
}

fn conditional_attribute<'a>(tokens: &'a [Token<'a>]) -> Option<&'a [Token<'a>]> {
    let [at, name, rest @ ..] = tokens else { return None };
    match (at.text, name.text) {
        ("@", "if" | "elif") => Some(&tokens[..2 + group_length(rest)]),
        ("@", "else") => Some(&tokens[..2]),
        _ => None,
    }
}

fn holds(attribute: &[Token], options: &Options) -> Result<bool, Problem> {
    if attribute[1].text == "else" {
        return Ok(true);
    }
    let symbols = attribute[2..].iter().filter(|token| token.text != ",");
    let condition: String = symbols.flat_map(|token| [token.text, if token.is_name() { " " } else { "" }]).collect();
    let is_on = |name: &str| {
        let state = options.defines.get(name).map_or(Some(false), |value| defines::is_on(value));
        state.ok_or_else(|| defines::neither_on_nor_off(name))
    };
    let outcome = match attribute[2..].iter().all(|token| token.is_name() || "()!&|,".contains(token.text)) {
        true => condition::holds(&condition, &is_on),
        false => Err(Problem::new("this is not a condition").with_help(defines::CONDITION_HELP)),
    };
    outcome.map_err(|problem| problem.at(extent(attribute).into()))
}

fn closed_block<'a>(tokens: &'a [Token<'a>]) -> Result<&'a [Token<'a>], Problem> {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0
    });
    let unclosed = || Problem::new("this `{` is never closed").at(tokens[0].range().into()).with_help("add its `}`");
    last.map(|last| &tokens[..=last]).ok_or_else(unclosed)
}
