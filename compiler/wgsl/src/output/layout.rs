//! Takes the comments out, so that an edit to one changes no output. Lines and indentation stay as written.

use crate::lexer::{self, is_line_break};

pub fn without_comments(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    let (mut previous, mut end, mut depth) = ("", 0, 0);
    for token in lexer::tokens(source) {
        match source[end..token.start].rsplit_once(is_line_break) {
            _ if previous.is_empty() || end == token.start => {}
            Some((_, line)) => {
                // Blank lines come and go with comments, so the only ones kept are our own.
                text += if previous == "}" && depth == 0 { "\n\n" } else { "\n" };
                text += &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
            }
            None => text.push(' '),
        }
        text += token.text;
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        (previous, end) = (token.text, token.end());
    }
    text
}
