//! The material of the second key: text that differs wherever two shaders' tokens do.
//!
//! glslang prints preprocessed tokens with no space around a dot, so `N.` with `#define N 4` would
//! read as the number `4.`. The pass that finds the key therefore gets each dot that is a token of
//! its own with a `~` before it.

use memchr::memchr_iter;
use std::collections::HashMap;

const MARK: char = '~';

/// `None` where a continued line splits a word or number, which would hide what a dot belongs to.
pub fn mark_dots(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    if memchr_iter(b'\\', bytes).any(|at| splits_token(&text[..at], &text[at + 1..])) {
        return None;
    }
    let (mut marked, mut copied) = (String::with_capacity(text.len() + text.len() / 16), 0);
    // The line of the last dot is known to hold no file name up to here.
    let mut searched = 0;
    for dot in memchr_iter(b'.', bytes).filter(|&dot| !is_in_number(bytes, dot)) {
        let line_start = memchr::memrchr2(b'\n', b'\r', &bytes[searched..dot]).map(|at| searched + at + 1);
        if line_start.or((searched == 0).then_some(0)).is_some_and(|start| names_file(&text[start..dot])) {
            continue;
        }
        marked.push_str(&text[copied..dot]);
        marked.push(MARK);
        (copied, searched) = (dot, dot + 1);
    }
    Some(marked + &text[copied..])
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn splits_token(before: &str, after: &str) -> bool {
    let may_join = |byte: u8| is_word(byte) || matches!(byte, b'.' | b'\\');
    let next_line = after.strip_prefix("\r\n").or(after.strip_prefix(['\r', '\n']));
    before.bytes().next_back().is_some_and(may_join)
        && next_line.and_then(|line| line.bytes().next()).is_some_and(may_join)
}

fn is_in_number(bytes: &[u8], dot: usize) -> bool {
    let mut word_before = bytes[..dot].iter().rev().take_while(|&&byte| is_word(byte)).peekable();
    bytes.get(dot + 1).is_some_and(u8::is_ascii_digit)
        || word_before.peek().is_some() && word_before.all(u8::is_ascii_digit)
}

/// Whether the start of a line leads into the name of an `#include` or `#line`.
fn names_file(line: &str) -> bool {
    let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
    (directive.starts_with("include") || directive.starts_with("line")) && !directive.contains("*/")
}

/// Preprocessed text without layout or line information. `None` where that would not decide the module.
pub fn without_layout<'a>(preprocessed: &[u8], originals: impl Iterator<Item = &'a str>) -> Option<Vec<u8>> {
    let mut tokens = Vec::with_capacity(preprocessed.len());
    let mut has_pragma = false;
    for line in preprocessed.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        if let Some(operands) = line.strip_prefix(b"#line ") {
            // A source string's number is the value of `__FILE__`, for which the text may show a name.
            let number = operands
                .split(|&byte| byte == b' ')
                .nth(1)
                .filter(|file| file.first().is_some_and(|&first| first != b'"'));
            tokens.extend(number.into_iter().flat_map(|number| [b"#file ", number, b"\n"].concat()));
        } else if !line.is_empty() {
            has_pragma |= line.starts_with(b"#pragma");
            tokens.extend_from_slice(line);
            tokens.push(b'\n');
        }
    }
    // glslang prints a pragma's words run together, which would give two pragmas one key.
    let mut spellings = HashMap::new();
    for line in originals.filter(|_| has_pragma).flat_map(str::lines).filter(|line| line.contains("pragma")) {
        let pragma = line.split("//").next()?.trim();
        let run_together: String = pragma.split_whitespace().collect();
        if line.ends_with('\\') || line.contains("/*") || *spellings.entry(run_together).or_insert(pragma) != pragma {
            return None;
        }
        tokens.extend(pragma.bytes().chain([b'\n']));
    }
    Some(tokens)
}
