//! The source as a list of tokens, with the little structure that rewrites need.
//!
//! Positions are indices into that list. The source may be broken, so nothing here assumes that it parses.

use crate::{
    lexer::{self, Token},
    text::Edit,
};
use std::ops::Range;

pub struct Code<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
}

/// `name(arguments)` or `name<template>(arguments)`.
pub struct Call<'a> {
    pub name: &'a str,
    pub template: Range<usize>,
    pub arguments: Vec<Range<usize>>,
    pub whole: Range<usize>,
}

impl<'a> Code<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, tokens: lexer::tokens(source).collect() }
    }

    /// Empty beyond the end.
    pub fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn word_before(&self, at: usize) -> &'a str {
        self.word(at.wrapping_sub(1))
    }

    pub fn positions_of(&self, word: &'a str) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&at| self.word(at) == word)
    }

    pub fn next(&self, word: &str, from: usize) -> Option<usize> {
        (from..self.tokens.len()).find(|&at| self.word(at) == word)
    }

    /// The tokens that start in one of naga's spans.
    pub fn within(&self, span: naga::Span) -> Range<usize> {
        let bytes = span.to_range().unwrap_or_default();
        let position = |offset| self.tokens.partition_point(|token| token.start < offset);
        position(bytes.start)..position(bytes.end)
    }

    pub fn text(&self, tokens: Range<usize>) -> &'a str {
        &self.source[self.bytes(tokens)]
    }

    pub fn replace(&self, tokens: Range<usize>, with: impl Into<String>) -> Edit {
        Edit::replace(self.bytes(tokens), with)
    }

    /// Puts text around tokens, and leaves them open to other edits.
    pub fn surround(&self, tokens: Range<usize>, before: &str, after: &str) -> [Edit; 2] {
        let bytes = self.bytes(tokens);
        [Edit::insert(bytes.start, before), Edit::insert(bytes.end, after)]
    }

    /// Adds a declaration to the module.
    pub fn declare(&self, declaration: &str) -> Edit {
        Edit::insert(self.source.len(), format!("\n{declaration}"))
    }

    /// Where the bracket or template list that opens at `open` closes.
    pub fn closing(&self, open: usize) -> Option<usize> {
        let mut expected = vec![self.closer_of(open)?];
        for at in open + 1..self.tokens.len() {
            expected.extend(self.closer_of(at));
            if expected.pop_if(|closer| *closer == self.word(at)).is_some() && expected.is_empty() {
                return Some(at);
            }
        }
        None
    }

    /// The tokens of a range that no bracket encloses, and each outermost opening bracket.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let after = |&at: &usize| Some(self.closing(at).unwrap_or(at) + 1);
        std::iter::successors(Some(range.start), after).take_while(move |&at| at < range.end)
    }

    /// The items of a list, which may end with a comma.
    pub fn items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let mut start = list.start;
        let ends = self.outermost(list.clone()).filter(|&at| self.word(at) == ",").chain([list.end]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).filter(|item| !item.is_empty()).collect()
    }

    /// The calls of a built-in function. There are none where the shader takes its name for something else.
    pub fn builtin_calls(&self, name: &'a str) -> Vec<Call<'a>> {
        match self.declares(name) {
            true => Vec::new(),
            false => self.positions_of(name).filter_map(|at| self.call(at)).collect(),
        }
    }

    /// Whether the shader has a function or a type of this name.
    pub fn declares(&self, name: &'a str) -> bool {
        self.positions_of(name).any(|at| matches!(self.word_before(at), "fn" | "struct" | "alias"))
    }

    /// Edits that take names out of every `enable` or `requires` directive.
    pub fn drop_from_directives(&self, keyword: &'a str, unwanted: &[&str]) -> Vec<Edit> {
        let rewrite = |at: usize| {
            let last = (at + 1..).step_by(2).find(|&name| self.word(name + 1) != "," || self.word(name + 2) == ";")?;
            let names = (at + 1..=last).step_by(2).map(|name| self.word(name));
            let (dropped, kept): (Vec<_>, Vec<_>) = names.partition(|name| unwanted.contains(name));
            let semicolon = [last + 1, last + 2].into_iter().find(|&end| self.word(end) == ";");
            // Without its semicolon the directive stays, broken, for naga to report.
            (!dropped.is_empty()).then(|| match semicolon {
                Some(end) if kept.is_empty() => self.replace(at..end + 1, ""),
                _ => self.replace(at + 1..last + 1, kept.join(", ")),
            })
        };
        self.positions_of(keyword).filter_map(rewrite).collect()
    }

    fn call(&self, at: usize) -> Option<Call<'a>> {
        let (template, open) = match self.word(at + 1) {
            "<" => self.closing(at + 1).map(|close| (at + 2..close, close + 1))?,
            _ => (at..at, at + 1),
        };
        let close = self.closing(open).filter(|_| self.word(open) == "(")?;
        Some(Call { name: self.word(at), template, arguments: self.items(open + 1..close), whole: at..close + 1 })
    }

    fn closer_of(&self, at: usize) -> Option<&'static str> {
        match self.word(at) {
            "(" => Some(")"),
            "[" => Some("]"),
            "{" => Some("}"),
            "<" if takes_template(self.word_before(at)) => Some(">"),
            _ => None,
        }
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.tokens.get(tokens.start).map_or(self.source.len(), |token| token.start);
        start..if tokens.is_empty() { start } else { self.tokens[tokens.end - 1].end() }
    }
}

/// Only built-in names do.
fn takes_template(name: &str) -> bool {
    matches!(name, "array" | "atomic" | "bitcast" | "ptr" | "var" | "vec2" | "vec3" | "vec4")
        || matches!(name.as_bytes(), [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'])
}
