//! Splits WGSL into tokens, for the jobs that need no parser: keys, quick questions and small rewrites.
//!
//! It never fails. What is not WGSL comes out as symbols, for naga to refuse.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// A name, a number, a string, or one character of anything else.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_name(&self) -> bool {
        is_name(self.text)
    }

    pub fn is_number(&self) -> bool {
        starts_number(self.text)
    }

    pub fn is_hex_float(&self) -> bool {
        matches!(self.text.as_bytes(), [b'0', b'x' | b'X', ..]) && self.text.contains(['.', 'p', 'P'])
    }
}

pub fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut rest = source;
    std::iter::from_fn(move || {
        rest = skip_blanks(rest);
        let length = match rest.as_bytes() {
            [] => return None,
            [b'"', ..] => string_length(rest),
            // An unclosed comment stays, so that its tokens differ from those of a sound file.
            [b'/', b'*', ..] => rest.len(),
            _ if starts_number(rest) => number_length(rest),
            _ => word_length(rest).max(1),
        };
        let token = Token { text: &rest[..length], start: source.len() - rest.len() };
        rest = &rest[length..];
        Some(token)
    })
}

/// Those of a part of the source, with their places in the whole.
pub fn tokens_in(source: &str, range: Range<usize>) -> impl Iterator<Item = Token<'_>> + Clone {
    let start = range.start;
    tokens(&source[range]).map(move |token| Token { start: start + token.start, ..token })
}

/// The source without comments or layout. It means what the source means.
pub fn without_layout(source: &str) -> String {
    // Next to these a gap never matters. Elsewhere it may: `- -` is not `--`.
    let stands_alone = |text| matches!(text, "" | "(" | ")" | "{" | "}" | "[" | "]" | "," | ";");
    let mut compact = String::with_capacity(source.len());
    let mut previous = Token { text: "", start: 0 };
    for token in tokens(source) {
        if token.start > previous.end() && !stands_alone(previous.text) && !stands_alone(token.text) {
            compact.push(' ');
        }
        compact.push_str(token.text);
        previous = token;
    }
    compact
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_word_part(first) && !first.is_ascii_digit())
}

fn starts_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

fn word_length(text: &str) -> usize {
    let ascii = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    match text.as_bytes().get(ascii) {
        Some(byte) if !byte.is_ascii() => text.find(|next| !is_word_part(next)).unwrap_or(text.len()),
        _ => ascii,
    }
}

/// The format of `debugPrintf`, in which blanks and `//` are text.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let closes = |byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = !was_escaped && byte == b'\\';
        !was_escaped && byte == b'"'
    };
    text.bytes().position(closes).map_or(text.len(), |quote| quote + 1)
}

fn skip_blanks(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_ascii_start();
        rest = match rest.as_bytes() {
            [b'\x0b' | 0x80.., ..] if rest.starts_with(is_blank) => rest.trim_start_matches(is_blank),
            [b'/', b'/', ..] => after_line(rest),
            [b'/', b'*', ..] if let Some(length) = block_comment_length(rest) => &rest[length..],
            _ => return rest,
        };
    }
}

fn after_line(mut text: &str) -> &str {
    // Whole chunks without an early exit, which the compiler can vectorise.
    let is_plain = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, byte| all & (b' '..0x80).contains(byte));
    text = &text[16 * text.as_bytes().as_chunks().0.iter().take_while(is_plain).count()..];
    text.trim_start_matches(|next| !is_line_break(next))
}

fn block_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

pub fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(character)
}

fn is_word_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !(character.is_ascii() || is_blank(character))
}
