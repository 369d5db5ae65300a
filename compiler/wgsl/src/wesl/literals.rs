//! Brings numbers through the `wesl` crate as they were written.
//!
//! It respells them, and misreads hexadecimal floats such as `0x1p-24`. Those go through the linker
//! as names of the same length, which leaves every span where it was.

use crate::lexer::{self, Token};
use std::borrow::Cow;
use wesl::syntax::Expression;

/// In place of `0x`.
const PREFIX: &str = "_X";

pub fn disguise(source: &str) -> String {
    let mut disguised = source.to_owned();
    for (token, name) in lexer::tokens(source).filter_map(|token| Some((token, stand_in(&token)?))) {
        disguised.replace_range(token.range(), &name);
    }
    disguised
}

/// How the linker prints a token.
pub fn as_printed<'a>(token: &Token<'a>) -> Cow<'a, str> {
    if !token.is_number() || token.text.bytes().all(|byte| byte.is_ascii_digit()) {
        return token.text.into();
    }
    let respelled = || token.text.parse::<Expression>().ok().map(|literal| literal.to_string());
    stand_in(token).or_else(respelled).map_or(token.text.into(), Cow::from)
}

/// The spelling of a printed token in its declaration, `written`, where `likeliest` stands in its place.
pub fn as_written<'a>(printed: &Token<'a>, likeliest: Option<&Token<'a>>, written: &[Token<'a>]) -> &'a str {
    let is_literal = printed.is_number() || printed.text.starts_with(PREFIX);
    let mut candidates = likeliest.into_iter().chain(written);
    let original = is_literal.then(|| candidates.find(|token| as_printed(token) == printed.text));
    original.flatten().unwrap_or(printed).text
}

fn stand_in(token: &Token) -> Option<String> {
    let digits = token.text.strip_prefix("0x").or(token.text.strip_prefix("0X"))?;
    let name = || PREFIX.to_owned() + &digits.replace('.', "_").replace('+', "U").replace('-', "N");
    digits.contains(['.', 'p', 'P']).then(name)
}
