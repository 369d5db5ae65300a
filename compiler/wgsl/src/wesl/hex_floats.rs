//! The `wesl` crate cannot read a hexadecimal `f32` literal such as `0x1p-24f`. It goes through the
//! linker as a name of the same length, which leaves every span where it was.

use crate::lexer::{self, Token};

pub fn disguise(source: &str) -> String {
    let mut disguised = source.to_owned();
    for (token, name) in lexer::tokens(source).filter_map(|token| Some((token, stand_in(&token)?))) {
        disguised.replace_range(token.range(), &name);
    }
    disguised
}

/// The literal among `written` that a printed token stands in for, or else the token's own text.
pub fn reveal<'a>(printed: &'a str, written: &[Token<'a>]) -> &'a str {
    let literal = || written.iter().find(|token| stand_in(token).is_some_and(|name| name == printed));
    printed.starts_with(PREFIX).then(literal).flatten().map_or(printed, |token| token.text)
}

/// In place of `0x`.
const PREFIX: &str = "_X";

fn stand_in(token: &Token) -> Option<String> {
    let is_hex_f32 = token.is_number() && token.text.contains(['p', 'P']) && token.text.ends_with('f');
    is_hex_f32.then(|| PREFIX.to_owned() + &token.text[2..].replace('.', "_").replace('+', "U").replace('-', "N"))
}
