//! Joins the texts of several entry points into one file. SPIRV-Cross writes one at a time.
//!
//! A declaration that two texts have in common stands once. Where they give one name to different
//! things, the later text's is renamed.

use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Merged {
    pub text: String,
    declarations: HashSet<String>,
    names: HashSet<String>,
}

impl Merged {
    /// Returns the name that the entry point has in the file.
    pub fn add(&mut self, text: &str, entry: &str) -> String {
        let mut renames = HashMap::new();
        // Renaming a type changes each function that uses it, which then needs a new name too.
        let fresh = loop {
            let renamed = declarations(text).into_iter().map(|declaration| rename(declaration, &renames));
            let fresh: Vec<_> = renamed.filter(|declaration| !self.declarations.contains(declaration.trim())).collect();
            let names = fresh.iter().flat_map(|declaration| declared_names(declaration));
            let clashes: Vec<_> = names.filter(|name| self.names.contains(*name)).collect();
            let count = renames.len();
            for name in clashes {
                renames.insert(name.to_owned(), self.unused(name, entry, text));
            }
            if renames.len() == count {
                break fresh;
            }
        };
        for declaration in fresh {
            self.names.extend(declared_names(&declaration).into_iter().map(str::to_owned));
            self.declarations.insert(declaration.trim().to_owned());
            self.text += &declaration;
        }
        renames.remove(entry).unwrap_or_else(|| entry.to_owned())
    }

    fn unused(&self, name: &str, entry: &str, text: &str) -> String {
        let stem = format!("{}_{}", name.trim_end_matches('_'), entry.trim_matches('_'));
        let mut candidates = [stem.clone()].into_iter().chain((1..).map(|number| format!("{stem}_{number}")));
        candidates.find(|name| !self.names.contains(name) && !text.contains(name)).expect("there is no last candidate")
    }
}

/// Each with the blank lines and comments before it. SPIRV-Cross ends every declaration with its line.
fn declarations(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut end, mut depth) = (Vec::new(), 0, 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let code = line.split("//").next().unwrap_or_default().trim();
        depth += code.matches('{').count() + usize::from(code.starts_with("#if"));
        depth = depth.saturating_sub(code.matches('}').count() + usize::from(code.starts_with("#endif")));
        if depth == 0 && (code.ends_with([';', '}']) || code.starts_with('#')) {
            found.push(&text[std::mem::replace(&mut start, end)..end]);
        }
    }
    found
}

/// The global names that a declaration brings in.
fn declared_names(declaration: &str) -> Vec<&str> {
    let is_preamble = |line: &&str| {
        line.is_empty()
            || ["//", "template", "["].iter().any(|start| line.starts_with(start))
            || line.ends_with("inline))")
    };
    let mut lines = declaration.lines().map(str::trim).filter(|line| !is_preamble(line));
    match lines.next() {
        Some(head) if head.starts_with("cbuffer ") => {
            [head].into_iter().chain(lines).filter_map(declared_name).collect()
        }
        Some(head) if !head.starts_with('#') && !head.starts_with("using ") => {
            declared_name(head).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// The last word before the parameters, lengths, attributes or value, outside a template's arguments.
fn declared_name(line: &str) -> Option<&str> {
    let (mut name, mut depth) = (None, 0);
    for token in tokens(line) {
        match token {
            "<" => depth += 1,
            ">" => depth -= 1,
            "operator" => return None,
            "(" | "[" | "=" | ":" | ";" | "{" if depth == 0 => break,
            word if depth == 0 && word.starts_with(is_in_word) => name = Some(word),
            _ => {}
        }
    }
    name
}

/// Leaves alone members, swizzles, attributes and semantics, which have their own scopes.
fn rename(declaration: &str, renames: &HashMap<String, String>) -> String {
    if renames.is_empty() {
        return declaration.to_owned();
    }
    let is_struct = declaration.trim_start().starts_with("struct ");
    let (mut renamed, mut at) = (String::with_capacity(declaration.len()), 0);
    for token in tokens(declaration) {
        let (before, after) = (&declaration[..at], &declaration[at + token.len()..]);
        at += token.len();
        let is_member = is_struct && after.trim_start_matches(' ').starts_with([';', '[', ':']);
        let is_scoped = is_member || [".", "->", "::", "[["].iter().any(|mark| before.ends_with(mark));
        renamed += renames.get(token).filter(|_| !is_scoped).map_or(token, String::as_str);
    }
    renamed
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Words, `::`, and every other character by itself.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match text.chars().next()? {
            first if is_in_word(first) => text.find(|c| !is_in_word(c)).unwrap_or(text.len()),
            _ if text.starts_with("::") => 2,
            other => other.len_utf8(),
        };
        let (token, rest) = text.split_at(length);
        text = rest;
        Some(token)
    })
}
