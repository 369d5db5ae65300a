//! WGSL gives many pairs of operators no precedence, and wants parentheses. naga reads them as C does.

use crate::{lexer::Token, problem::Problem};

/// Longest first.
const SYMBOLS: [&str; 13] = ["<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "++", "--"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Arithmetic,
    Shift,
    Bitwise,
    Comparison,
    Logical,
}

#[derive(Clone, Copy)]
struct Operator<'a> {
    text: &'a str,
    class: Class,
}

/// The operators so far of the expression between one pair of brackets.
#[derive(Default)]
struct Level<'a> {
    is_template: bool,
    last: Option<Operator<'a>>,
    last_logical: Option<Operator<'a>>,
    /// Since the last logical operator.
    comparison: Option<Operator<'a>>,
}

pub fn check(source: &str, tokens: &[Token], problems: &mut Vec<Problem>) {
    scan(source, tokens, |level, operator, at| problems.extend(level.add(operator).map(|it| mixed(it, operator, at))));
}

/// Where those are that do no arithmetic.
pub fn binary_operators(source: &str, tokens: &[Token]) -> Vec<std::ops::Range<usize>> {
    let mut found = Vec::new();
    scan(source, tokens, |_, it, at| found.extend((it.class != Class::Arithmetic).then(|| at..at + it.text.len())));
    found
}

/// Visits each binary operator, with its offset.
fn scan<'a>(source: &str, tokens: &[Token<'a>], mut visit: impl FnMut(&mut Level<'a>, Operator<'a>, usize)) {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let (mut previous, mut after_operand, mut done) = ("", false, 0);
    for token in tokens {
        if token.start < done {
            continue;
        }
        let (mut text, mut ends_operand) = (token.text, false);
        match text.as_bytes()[0] {
            b'(' | b'[' => outer.push(std::mem::take(&mut level)),
            b'<' if takes_template(previous) => {
                outer.push(std::mem::replace(&mut level, Level { is_template: true, ..Level::default() }));
            }
            closer @ (b')' | b']' | b'>') if closer != b'>' || level.is_template => {
                (level, ends_operand) = (outer.pop().unwrap_or_default(), true);
            }
            b';' | b'{' | b'}' | b',' | b':' => level.restart(),
            b'<' | b'>' | b'=' | b'!' | b'&' | b'|' | b'^' | b'+' | b'-' | b'*' | b'/' | b'%' => {
                let rest = &source[token.start..];
                text = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)).unwrap_or(text);
                done = token.start + text.len();
                match classify(text).filter(|_| after_operand).map(|class| Operator { text, class }) {
                    Some(operator) => visit(&mut level, operator, token.start),
                    None if text.ends_with('=') => level.restart(),
                    None => {}
                }
            }
            b'~' | b'@' => {}
            _ => ends_operand = !matches!(text, "return" | "if" | "while" | "switch" | "case" | "const_assert"),
        }
        (previous, after_operand) = (text, ends_operand);
    }
}

impl<'a> Level<'a> {
    fn restart(&mut self) {
        *self = Self { is_template: self.is_template, ..Self::default() };
    }

    /// Gives the earlier operator that this one cannot go with.
    fn add(&mut self, operator: Operator<'a>) -> Option<Operator<'a>> {
        use Class::*;
        let beside = self.last.replace(operator).filter(|last| match (last.class, operator.class) {
            (Bitwise, _) | (_, Bitwise) => last.text != operator.text,
            (Shift, Shift | Arithmetic) | (Arithmetic, Shift) => true,
            _ => false,
        });
        let further = match operator.class {
            Comparison => self.comparison.replace(operator),
            Logical => {
                self.comparison = None;
                self.last_logical.replace(operator).filter(|last| last.text != operator.text)
            }
            _ => None,
        };
        beside.or(further).inspect(|_| self.restart())
    }
}

fn classify(symbol: &str) -> Option<Class> {
    Some(match symbol {
        // `a--b` subtracts.
        "+" | "-" | "--" | "*" | "/" | "%" => Class::Arithmetic,
        "<<" | ">>" => Class::Shift,
        "&" | "|" | "^" => Class::Bitwise,
        "<" | ">" | "<=" | ">=" | "==" | "!=" => Class::Comparison,
        "&&" | "||" => Class::Logical,
        _ => return None,
    })
}

/// Only built-in names do.
fn takes_template(name: &str) -> bool {
    matches!(name, "array" | "atomic" | "binding_array" | "bitcast" | "ptr" | "var" | "vec2" | "vec3" | "vec4")
        || matches!(name.as_bytes(), [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'])
        || matches!(name, "acceleration_structure" | "ray_query" | "coopLoad" | "coopLoadT")
        || name.starts_with("coop_mat")
        || name.strip_prefix("texture_").is_some_and(|kind| {
            let kind = kind.strip_prefix("storage_").or(kind.strip_prefix("multisampled_")).unwrap_or(kind);
            matches!(kind.trim_end_matches("_array"), "1d" | "2d" | "3d" | "cube")
        })
}

fn mixed(earlier: Operator, later: Operator, at: usize) -> Problem {
    Problem::new(format!("WGSL does not allow `{}` after `{}` without parentheses", later.text, earlier.text))
        .at((at..at + later.text.len()).into())
        .with_help("put parentheses around the operation that comes first")
}
