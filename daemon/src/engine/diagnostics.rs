//! Gives stored diagnostics this caller's paths and source lines.

use super::inputs::Input;
use super::scope::Scope;
use shaderd_compiler::decode;
use shaderd_config::may_quote;
use shaderd_platform::files::is_descriptor;
use shaderd_protocol::model::{Diagnostic, FileId, Origin};
use shaderd_protocol::{Message, Recipe};
use std::collections::{HashMap, HashSet};

/// Longer lines, as generated code has, are not shown.
const MAX_SOURCE_LINE: usize = 1000;

pub fn resolve(diagnostics: &[Diagnostic], files: &[Input], recipe: &Recipe, scope: &Scope) -> Vec<Message> {
    let mut lines_of: HashMap<FileId, Vec<String>> = HashMap::new();
    let resolve = |diagnostic: &Diagnostic| {
        let (file, input) = match &diagnostic.origin {
            Origin::File(id) => {
                let input = files.get(id.index()).unwrap_or(&files[0]);
                (input.path.clone(), Some((*id, input)))
            }
            Origin::Named(name) => (name.into(), None),
        };
        let source_line = input.zip(diagnostic.line).and_then(|((id, input), line)| {
            let split = || decode(&input.content.bytes).lines().map(str::to_owned).collect();
            let line = lines_of.entry(id).or_insert_with(split).get(line.checked_sub(1)? as usize)?;
            (line.len() <= MAX_SOURCE_LINE).then(|| line.clone())
        });
        let includer = |input: &Input| files.get(input.includer?.index());
        let includers = std::iter::successors(input.and_then(|(_, input)| includer(input)), |input| includer(input));
        Message {
            file: file.into(),
            line: diagnostic.line,
            column: diagnostic.column,
            severity: diagnostic.severity,
            message: with_paths(&diagnostic.message, files),
            help: diagnostic.help.as_deref().map(|help| with_paths(help, files)),
            source_line,
            target: None,
            included_from: includers
                .filter(|input| !input.path.ends_with("wesl.toml"))
                .take(8)
                .map(|input| (&input.path).into())
                .collect(),
        }
    };
    let mut messages: Vec<_> = diagnostics.iter().map(resolve).collect();
    if !messages.is_empty() && !recipe.quotable.is_empty() {
        withhold_private(&mut messages, diagnostics, files, recipe, scope);
    }
    messages
}

/// Takes out what messages show of files that may not be quoted. Their words can also turn up at another file's line.
fn withhold_private(
    messages: &mut Vec<Message>,
    stored: &[Diagnostic],
    files: &[Input],
    recipe: &Recipe,
    scope: &Scope,
) {
    let folders: Vec<_> = recipe.quotable.iter().filter_map(|folder| scope.real_path(folder)).collect();
    let is_private = |file: &&Input| {
        // The user's own pipe or standard input has no place among the daemon's files.
        let real = scope.real_path(&recipe.locate(&file.path));
        let is_piped = file.includer.is_none() && (real.is_none() || is_descriptor(&file.path));
        !is_piped && !real.is_some_and(|real| may_quote(&real, &folders))
    };
    let (private, public): (Vec<_>, Vec<_>) = files.iter().partition(is_private);
    let Some(first) = private.first() else { return };
    let words_in = |files: &[&Input]| -> HashSet<String> {
        files.iter().flat_map(|file| words(&decode(&file.content.bytes))).collect()
    };
    let secrets = &words_in(&private) - &words_in(&public);
    for (message, diagnostic) in messages.iter_mut().zip(stored) {
        let said = format!("{} {}", diagnostic.message, diagnostic.help.as_deref().unwrap_or_default());
        let file = private.iter().find(|file| file.path == message.file.0);
        if file.is_some() || words(&said).iter().any(|word| secrets.contains(word)) {
            let path = file.unwrap_or(first).path.display();
            message.message =
                format!("the message is withheld, since it could quote {path}, which lies outside the project");
            message.help =
                Some("if that is a shader or a header, pass the folder that it really lies in with -I".to_owned());
            (message.source_line, message.column) = (None, None);
        }
    }
    messages.dedup();
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2).map(str::to_owned).collect()
}

fn with_paths(text: &str, files: &[Input]) -> String {
    let path_of = |number: &str| Some(files.get(number.parse::<usize>().ok()?)?.path.to_string_lossy());
    let parts = text.split(FileId::STAND_IN_MARK).enumerate();
    parts.map(|(index, part)| path_of(part).filter(|_| index % 2 == 1).unwrap_or(part.into())).collect()
}
