//! Writes the linked syntax tree as text in which each token knows its place in the user's files.
//!
//! The `wesl` crate prints without places. But a printed declaration is nearly the original, token
//! for token, so a diff of the two finds them.

use super::{
    literals, names,
    resolver::{Module, untag},
};
use crate::{
    lexer::{self, Token},
    text::{Place, Text, TextBuilder},
};
use shaderd_model::FileId;
use similar::{Algorithm, DiffTag};
use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};
use wesl::syntax::{CompoundStatement, GlobalDeclaration, Span, Statement, StatementNode, TranslationUnit};

pub fn unparse(linked: &TranslationUnit, modules: &[Module]) -> Text {
    let mut text = TextBuilder::default();
    for directive in linked.global_directives.iter().map(ToString::to_string).collect::<BTreeSet<_>>() {
        text.write(&format!("{directive}\n"), place_of_directive(&directive, modules));
    }
    // A file that was reached under two paths was linked twice. The map keeps one of each declaration.
    let declarations: BTreeMap<_, _> = linked.global_declarations.iter().map(|node| (untag(node), node)).collect();
    for ((module, index), declaration) in declarations {
        let Module { text: source, syntax, .. } = &modules[module];
        // The others are the resolver's own assertions.
        let Some(original) = syntax.global_declarations.get(index) else { continue };
        let kept = parts(declaration);
        let dropped: Vec<_> = parts(original).into_iter().filter(|part| !kept.contains(part)).collect();
        let written = lexer::tokens_in(source.as_str(), original.span().range())
            .filter(|token| !dropped.iter().any(|&(start, end)| (start..end).contains(&token.start)));
        align(&mut text, &print(declaration), &written.collect::<Vec<_>>(), source);
    }
    text.finish()
}

/// The `wesl` crate prints `- -x` as `--x`. A true decrement ends a statement or the header of a `for`.
fn print(declaration: &GlobalDeclaration) -> String {
    let mut printed = format!("{declaration}\n");
    while let Some(at) =
        printed.match_indices("--").map(|(at, _)| at).find(|at| !printed[at + 2..].starts_with([';', ')']))
    {
        printed.insert(at + 1, ' ');
    }
    printed
}

/// Writes `printed`, blaming each token on its match in `written`, or else on what stands in its place.
fn align(text: &mut TextBuilder, printed: &str, written: &[Token], source: &Text) {
    let tokens: Vec<_> = lexer::tokens(printed).collect();
    let old: Vec<_> = written.iter().map(literals::as_printed).collect();
    let new: Vec<_> = tokens.iter().map(|token| Cow::from(without_suffix(token.text))).collect();
    for change in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old, new) = change.as_tag_tuple();
        for (step, token) in tokens[new].iter().enumerate() {
            let original = written.get(old.start + if tag == DiffTag::Equal { step } else { 0 }).or(written.last());
            let after = &printed[token.end()..];
            let gap = &after[..after.len() - after.trim_start().len()];
            let place = source.origin(original.map_or(0, |original| original.start));
            text.write(&[literals::as_written(token, original, written), gap].concat(), place);
        }
    }
}

fn without_suffix(name: &str) -> &str {
    names::unmangle(name).map_or(name, |(written, _)| written)
}

/// Directives have no spans, so this is where a module's head first mentions the last name in it.
fn place_of_directive(directive: &str, modules: &[Module]) -> Place {
    let name = lexer::tokens(directive).filter(Token::is_name).last().map(|token| token.text);
    let mention = |Module { text, syntax, .. }: &Module| {
        let head = syntax.global_declarations.first().map_or(text.as_str().len(), |first| first.span().start);
        let token = lexer::tokens(&text.as_str()[..head]).find(|token| Some(token.text) == name)?;
        Some(text.origin(token.start))
    };
    modules.iter().find_map(mention).unwrap_or(Place { file: FileId::MAIN, offset: 0 })
}

/// Where a declaration's members or statements are. The two sides of an `@if` often look alike, so
/// the side that was dropped must stay out of the diff.
fn parts(declaration: &GlobalDeclaration) -> BTreeSet<(usize, usize)> {
    let bounds = |span: Span| (span.start, span.end);
    match declaration {
        GlobalDeclaration::Struct(declared) => declared.members.iter().map(|member| bounds(member.span())).collect(),
        GlobalDeclaration::Function(function) => {
            let (mut spans, mut unread) = (BTreeSet::new(), Vec::from_iter(&function.body.statements));
            while let Some(statement) = unread.pop() {
                spans.insert(bounds(statement.span()));
                unread.extend(inner_statements(statement));
            }
            spans
        }
        _ => BTreeSet::new(),
    }
}

fn inner_statements(statement: &Statement) -> impl Iterator<Item = &StatementNode> {
    let blocks: Vec<&CompoundStatement> = match statement {
        Statement::Compound(block) => vec![block],
        Statement::If(branches) => ([&branches.if_clause.body].into_iter())
            .chain(branches.else_if_clauses.iter().map(|clause| &clause.body))
            .chain(branches.else_clause.iter().map(|clause| &clause.body))
            .collect(),
        Statement::Switch(switch) => switch.clauses.iter().map(|clause| &clause.body).collect(),
        Statement::Loop(repeat) => {
            [&repeat.body].into_iter().chain(repeat.continuing.iter().map(|it| &it.body)).collect()
        }
        Statement::For(repeat) => vec![&repeat.body],
        Statement::While(repeat) => vec![&repeat.body],
        _ => Vec::new(),
    };
    blocks.into_iter().flat_map(|block| &block.statements)
}
