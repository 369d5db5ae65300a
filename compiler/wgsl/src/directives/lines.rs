//! Finds the lines that are directives.

use crate::lexer::{self, is_line_break};
use std::ops::Range;

pub struct Directive<'a> {
    /// From the `#` to the end of its last line.
    pub range: Range<usize>,
    pub name: &'a str,
    /// What follows the name, as written.
    pub rest: &'a str,
}

impl Directive<'_> {
    /// What follows the name, on one line and without comments.
    pub fn argument(&self) -> String {
        let (mut argument, mut end) = (String::new(), 0);
        for token in lexer::tokens(self.rest).filter(|token| token.text != "\\") {
            if token.start > end && !argument.is_empty() {
                argument.push(' ');
            }
            argument += token.text;
            end = token.end();
        }
        argument
    }
}

pub fn all(source: &str) -> impl Iterator<Item = Directive<'_>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = next_hash(source, done)?;
        done = line_end(source, start);
        let (name, rest) = split_word(&source[start + 1..done]);
        Some(Directive { range: start..done, name, rest })
    })
}

pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len()))
}

/// The next `#` that is the first token of its line.
fn next_hash(source: &str, mut from: usize) -> Option<usize> {
    let mut tokens = lexer::tokens_in(source, from..source.len());
    loop {
        let token = tokens.next()?;
        if token.text == "#" && (from == 0 || source[from..token.start].contains(is_line_break)) {
            return Some(token.start);
        }
        from = token.end();
        // A lone quote, in a branch that is not WGSL, must not hide the `#endif`.
        if token.text.starts_with('"') && token.text.contains(is_line_break) {
            from = token.start + 1;
            tokens = lexer::tokens_in(source, from..source.len());
        }
    }
}

/// A backslash continues the line. A comment that goes on past it is left to the text that follows.
fn line_end(source: &str, mut start: usize) -> usize {
    loop {
        let end = source[start..].find(is_line_break).map_or(source.len(), |length| start + length);
        match lexer::tokens_in(source, start..end).last() {
            Some(last) if last.text.starts_with("/*") => return last.start,
            Some(last) if last.text == "\\" && end < source.len() => {
                let rest = &source[end..];
                start = end + if rest.starts_with("\r\n") { 2 } else { rest.ceil_char_boundary(1) };
            }
            _ => return end,
        }
    }
}
