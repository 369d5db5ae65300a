//! A module's declarations, told apart by their tokens alone. The text must be one that naga has parsed.

use crate::lexer::Token;
use std::ops::Range;

pub const STAGES: [&str; 9] =
    ["vertex", "fragment", "compute", "task", "mesh", "ray_generation", "any_hit", "closest_hit", "miss"];

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    /// From its first attribute to its `;` or `}`. A directive counts as a declaration.
    pub tokens: &'a [Token<'a>],
    /// Without the attributes, so that the keyword is first.
    pub body: &'a [Token<'a>],
}

/// From its `@` to its name or closing parenthesis.
#[derive(Clone, Copy)]
pub struct Attribute<'a>(pub &'a [Token<'a>]);

pub fn declarations<'a>(mut rest: &'a [Token<'a>]) -> impl Iterator<Item = Declaration<'a>> {
    std::iter::from_fn(move || {
        let end = rest.iter().position(|token| matches!(token.text, ";" | "{"))?;
        let tokens = rest.split_off(..end + group_length(&rest[end..]))?;
        Some(Declaration { tokens, body: without_attributes(tokens) })
    })
}

/// The attributes with which these tokens begin.
pub fn attributes<'a>(mut rest: &'a [Token<'a>]) -> impl Iterator<Item = Attribute<'a>> {
    std::iter::from_fn(move || {
        let length = match rest {
            [at, _, open, ..] if at.text == "@" && open.text == "(" => 2 + group_length(&rest[2..]),
            [at, _, ..] if at.text == "@" => 2,
            _ => return None,
        };
        rest.split_off(..length).map(Attribute)
    })
}

pub fn without_attributes<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    &tokens[attributes(tokens).map(|attribute| attribute.0.len()).sum()..]
}

/// How many tokens the parentheses or braces at the start take. Any other token stands for itself.
pub fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        match token.text {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            _ => {}
        }
        depth <= 0
    });
    last.map_or(tokens.len(), |last| last + 1)
}

/// The bytes from the first token to the last.
pub fn extent(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end())
}

/// The name that follows the keyword at the start.
pub fn declared_name<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let after_template = || tokens.iter().skip_while(|token| token.text != ">").nth(1);
    tokens.get(1).and_then(|next| if next.text == "<" { after_template() } else { Some(next) }).copied()
}

impl<'a> Declaration<'a> {
    pub fn keyword(&self) -> &'a str {
        self.body.first().map_or("", |keyword| keyword.text)
    }

    pub fn name(&self) -> &'a str {
        declared_name(self.body).map_or("", |name| name.text)
    }

    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        attributes(self.tokens)
    }

    pub fn attribute(&self, name: &str) -> Option<Attribute<'a>> {
        self.attributes().find(|attribute| attribute.name() == name)
    }

    pub fn is_entry_point(&self) -> bool {
        self.attributes().any(|attribute| STAGES.contains(&attribute.name()))
    }

    pub fn is_directive(&self) -> bool {
        matches!(self.keyword(), "enable" | "requires" | "diagnostic")
    }

    /// A function's parameters with their parentheses, its result with the arrow, and its block.
    pub fn function_parts(&self) -> [&'a [Token<'a>]; 3] {
        let rest = self.body.get(2..).unwrap_or_default();
        let (parameters, rest) = rest.split_at(group_length(rest));
        let starts_block = |at: &usize| {
            rest[*at].text == "{" || *at > 0 && rest[*at - 1].text == "@" && rest[*at].text == "diagnostic"
        };
        let block = (0..rest.len()).find(starts_block).map_or(rest.len(), |at| at - usize::from(rest[at].text != "{"));
        [parameters, &rest[..block], &rest[block..]]
    }
}

impl<'a> Attribute<'a> {
    pub fn name(&self) -> &'a str {
        self.0[1].text
    }

    pub fn arguments(&self) -> &'a [Token<'a>] {
        self.0.get(3..self.0.len() - 1).unwrap_or_default()
    }
}
