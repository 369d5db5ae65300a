//! Spares glslang the reading of code that a condition leaves out.
//!
//! glslang tokenises all that it skips, and for a header of many `#if` blocks that is most of its
//! preprocessing. So each long stretch between two directives becomes an `#include` of that stretch.
//! glslang still decides every condition, and asks only for the stretches that it takes.

use memchr::{memchr, memchr_iter, memmem};
use shaderd_model::{FileId, SourceFile};
use shaderd_native::glslang::Included;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// A shorter stretch takes less time to skip than to include.
const MIN_STRETCH_BYTES: usize = 512;
const NAME_MARK: char = '\u{2}';

#[derive(Default)]
pub struct Folds {
    folded: HashMap<FileId, Arc<str>>,
    stretches: Vec<Stretch>,
}

struct Stretch {
    file: SourceFile,
    bytes: Range<usize>,
    first_line: usize,
}

impl Folds {
    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    /// The file's text with its stretches taken out. Every line keeps its number.
    pub fn fold(&mut self, file: &SourceFile) -> Arc<str> {
        let line_breaks = |text: &str| memchr_iter(b'\n', text.as_bytes()).count();
        let fold = || {
            let (mut text, mut copied, mut line) = (String::new(), 0, 1);
            for bytes in stretches(file.text.as_bytes()) {
                let (before, lines) = (&file.text[copied..bytes.start], line_breaks(&file.text[bytes.clone()]));
                text.extend([before, &format!("#include <{NAME_MARK}{}>", self.stretches.len()), &"\n".repeat(lines)]);
                let first_line = line + line_breaks(before);
                (copied, line) = (bytes.end, first_line + lines);
                self.stretches.push(Stretch { file: file.clone(), bytes, first_line });
            }
            if copied == 0 { file.text.clone() } else { (text + &file.text[copied..]).into() }
        };
        self.folded.entry(file.id).or_insert_with(fold).clone()
    }

    /// `None` if `name` is not that of a stretch.
    pub fn unfold(&self, name: &str) -> Option<Included> {
        let Stretch { file, bytes, first_line } =
            self.stretches.get(name.strip_prefix(NAME_MARK)?.parse::<usize>().ok()?)?;
        // Before GLSL 3.30, `#line` numbers its own line and not the next. `__LINE__` cancels that out.
        let text = format!("#line 1\n#line {first_line} + 1 - __LINE__\n{}", &file.text[bytes.clone()]);
        Some(Ok((file.name.clone(), text.into())))
    }
}

/// Whole lines that mean the same in a file of their own: a directive, which no macro call can span, stands on each side.
fn stretches(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut last_directive: Option<Range<usize>> = None;
    for hash in memchr_iter(b'#', text) {
        let may_be_line_directive = matches!(text[hash + 1..].trim_ascii_start().first(), Some(b'l' | b'/' | b'\\'));
        if may_be_line_directive {
            break;
        }
        if last_directive.as_ref().is_some_and(|line| line.contains(&hash)) {
            continue;
        }
        let indent = text[..hash].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let start = hash - indent;
        let end = || memchr(b'\n', &text[hash..]).map_or(text.len(), |length| hash + length + 1);
        let directive = (start == 0 || text[start - 1] == b'\n').then(|| start..end());
        if let (Some(before), Some(after)) = (&last_directive, &directive)
            && after.start - before.end >= MIN_STRETCH_BYTES
            // From the end of the line above, which may be continued.
            && is_self_contained(&text[before.start.saturating_sub(3)..after.start])
        {
            found.push(before.end..after.start);
        }
        last_directive = directive;
    }
    found
}

/// Whether no comment or continued line can lead in or out, and every line ends in a line feed.
fn is_self_contained(text: &[u8]) -> bool {
    ["\\", "/*", "*/"].iter().all(|sign| memmem::find(text, sign.as_bytes()).is_none())
        && memchr_iter(b'\r', text).all(|at| text.get(at + 1) == Some(&b'\n'))
}
