//! Tells which local each name in a declaration could mean. The text must be one that naga has parsed.

use crate::{
    declarations::{attributes, declared_name},
    lexer::Token,
};

/// Their arguments are words of their own, which no declaration hides.
const ATTRIBUTES_OF_WORDS: [&str; 4] = ["builtin", "diagnostic", "early_depth_test", "interpolate"];

#[derive(Clone, Copy)]
pub struct Local<'a> {
    pub name: Token<'a>,
    pub is_const: bool,
}

/// The innermost local of a name.
pub fn find<'a>(locals: &[Local<'a>], name: &str) -> Option<Local<'a>> {
    locals.iter().rfind(|local| local.name.text == name).copied()
}

/// Visits each name that is neither being declared nor a member's, with the locals in scope.
pub fn visit_uses<'a>(tokens: &'a [Token<'a>], mut visit: impl FnMut(Token<'a>, &[Local<'a>])) {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
    // A name is in scope only from the end of its declaration.
    let (mut locals, mut pending) = (Vec::new(), Vec::<Local>::new());
    // For each open block, how many locals outlive it. A `for` opens its block early.
    let (mut blocks, mut in_for_header, mut in_case) = (Vec::new(), false, false);
    let mut at = 0;
    while let Some(&token) = tokens.get(at) {
        match token.text {
            "@" if ATTRIBUTES_OF_WORDS.contains(&word(at + 1)) => {
                at += attributes(&tokens[at..]).next().map_or(0, |attribute| attribute.0.len() - 1);
            }
            "@" | "." => at += 1,
            keyword @ ("let" | "const" | "var") => {
                pending.extend(declared_name(&tokens[at..]).map(|name| Local { name, is_const: keyword == "const" }));
            }
            "for" => {
                blocks.push(locals.len());
                in_for_header = true;
            }
            "case" => in_case = true,
            ";" => locals.append(&mut pending),
            "{" => {
                blocks.extend((!in_for_header).then_some(locals.len()));
                (in_for_header, in_case) = (false, false);
                locals.append(&mut pending);
            }
            "}" => locals.truncate(blocks.pop().unwrap_or(0)),
            _ if !token.is_name() || pending.last().is_some_and(|local| local.name == token) => {}
            // A parameter or a member.
            _ if word(at + 1) == ":" && !in_case => pending.push(Local { name: token, is_const: false }),
            _ => visit(token, &locals),
        }
        at += 1;
    }
}
