//! Which declarations a place in the source can see.

use super::code::Code;
use std::ops::Range;

pub struct Declaration<'a> {
    /// `let`, `const`, `struct` and so on. Empty for a parameter.
    pub keyword: &'a str,
    pub name: &'a str,
    pub tokens: Range<usize>,
    /// How many blocks enclose it.
    pub depth: usize,
}

/// The module's declarations and then the local ones, so that the last of a name is the one meant.
pub fn visible_at<'a>(code: &Code<'a>, place: usize) -> Vec<Declaration<'a>> {
    let (mut globals, mut locals) = (Vec::new(), Vec::<Declaration>::new());
    let (mut depth, mut in_signature) = (0_usize, false);
    for at in 0..code.tokens.len() {
        match code.word(at) {
            "{" => (depth, in_signature) = (depth + 1, false),
            "}" => {
                depth = depth.saturating_sub(1);
                locals.retain(|local| at >= place || local.depth <= depth);
            }
            "fn" => in_signature = true,
            ":" if in_signature && at < place && code.next("{", at).is_some_and(|body| body < place) => {
                locals.push(Declaration { keyword: "", name: code.word_before(at), tokens: at..at, depth: 1 });
            }
            _ => match declaration(code, at, depth) {
                Some(global) if depth == 0 => globals.push(global),
                Some(local) if local.tokens.end <= place => locals.push(local),
                _ => {}
            },
        }
    }
    globals.extend(locals);
    globals
}

fn declaration<'a>(code: &Code<'a>, at: usize, depth: usize) -> Option<Declaration<'a>> {
    let keyword = code.word(at);
    let end = match keyword {
        "alias" | "const" | "let" | "override" | "var" => code.next(";", at)?,
        "struct" => code.closing(at + 2)?,
        _ => return None,
    };
    let name = code.word(code.closing(at + 1).unwrap_or(at) + 1);
    Some(Declaration { keyword, name, tokens: at..end + 1, depth })
}
