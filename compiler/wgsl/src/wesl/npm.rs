//! Finds a package in `node_modules`, and reads modules from the `weslBundle.js` that it publishes. No script is run.

use super::{
    folder::{Failure, Folder},
    packages::{Found, file_names},
};
use crate::text::{Edit, Text, TextBuilder};
use shaderd_model::{FileId, SourceFile, Sources};
use std::ops::Range;

/// The `package.json` of the package that code beside `user` means by `name`. WESL writes `@a/b-c` as `a__b_c`.
pub fn find(name: &str, user: FileId, sources: &mut dyn Sources) -> Result<Option<FileId>, Failure> {
    let name = if name.contains("__") { format!("@{}", name.replacen("__", "/", 1)) } else { name.to_owned() };
    let mut folders = vec![Folder::above(user).join("node_modules")];
    if user != FileId::MAIN {
        // pnpm links a package in from a folder that has its dependencies beside it.
        let siblings = ["..", "../.."].map(|up| Folder::beside(user).join(up).join("../node_modules"));
        folders.splice(..0, [Folder::beside(user).join("node_modules")].into_iter().chain(siblings));
    }
    for folder in folders {
        for name in [name.clone(), name.replace('_', "-")] {
            if let Some(file) = folder.join(&name).find("package.json", sources)? {
                return Ok(Some(file.id));
            }
        }
    }
    Ok(None)
}

/// A package has one bundle, or one for each module in a folder of that module's path.
pub fn bundled_module(package: &Folder, path: &[String], sources: &mut dyn Sources) -> Result<Option<Found>, Failure> {
    let names = file_names(path);
    let is_wanted = |key: &str| {
        let key = key.trim_start_matches("./");
        names.iter().any(|name| name == key || name.rsplit_once('.').is_some_and(|(stem, _)| stem == key))
    };
    for depth in (0..=path.len()).rev() {
        let folder = package.join("dist").join(&path[..depth].join("/"));
        let Some(file) = folder.find("weslBundle.js", sources)? else { continue };
        if let Some(range) = string_under(&file.text, is_wanted) {
            return Ok(Some(Found { text: unescape(&file, range), file }));
        }
    }
    Ok(None)
}

/// The inside of the string that a wanted key has in the object `modules`.
fn string_under(script: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let mut at = 0;
    let mut words = std::iter::from_fn(|| next_word(script, &mut at));
    words.find(|word| &script[word.clone()] == "modules")?;
    loop {
        let (key, value) = (words.next()?, words.next()?);
        if is_wanted(&script[key]) {
            return Some(value);
        }
    }
}

/// The next name, or the inside of the next string.
fn next_word(script: &str, at: &mut usize) -> Option<Range<usize>> {
    let is_name = |next: char| next.is_alphanumeric() || next == '_';
    let is_quote = |next: char| matches!(next, '"' | '\'' | '`');
    loop {
        let start = *at + script[*at..].find(|next| is_name(next) || is_quote(next) || next == '/')?;
        let rest = &script[start..];
        *at = start
            + match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n')?,
                [b'/', b'*', ..] => rest.find("*/")? + 2,
                [b'/', ..] => 1,
                &[quote, ..] if is_quote(quote.into()) => {
                    let mut end = 1;
                    while *rest.as_bytes().get(end)? != quote {
                        end += if rest.as_bytes()[end] == b'\\' { 2 } else { 1 };
                    }
                    *at = start + end + 1;
                    return Some(start + 1..start + end);
                }
                _ => {
                    *at = start + rest.find(|next| !is_name(next))?;
                    return Some(start..*at);
                }
            };
    }
}

fn unescape(file: &SourceFile, range: Range<usize>) -> Text {
    let (mut edits, mut done) = (Vec::new(), range.start);
    while let Some(start) = file.text[done..range.end].find('\\').map(|at| done + at) {
        let rest = &file.text[start + 1..range.end];
        let Some(letter) = rest.chars().next() else { break };
        let code = |digits| Some((1 + digits, char::from_u32(u32::from_str_radix(rest.get(1..=digits)?, 16).ok()?)?));
        let escaped = match letter {
            'n' => Some((1, '\n')),
            'r' => Some((1, '\r')),
            't' => Some((1, '\t')),
            'x' => code(2),
            'u' => code(4),
            _ => None,
        };
        let (length, meant) = escaped.unwrap_or((letter.len_utf8(), letter));
        done = start + 1 + length;
        edits.push(Edit::replace(start..done, meant));
    }
    let mut text = TextBuilder::default();
    text.copy_edited(&Text::of(file), range, edits);
    text.finish()
}
