//! Gives stored diagnostics this caller's paths and source lines.

use super::inputs::Input;
use shaderd_protocol::Message;
use shaderd_protocol::model::{Diagnostic, FileId, Origin};
use std::collections::HashMap;

/// Longer lines, as generated code has, are not shown.
const MAX_SOURCE_LINE: usize = 1000;

pub fn resolve(diagnostics: &[Diagnostic], files: &[Input]) -> Vec<Message> {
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
            let split = || shaderd_compiler::decode(&input.content.bytes).lines().map(str::to_owned).collect();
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
    diagnostics.iter().map(resolve).collect()
}

fn with_paths(text: &str, files: &[Input]) -> String {
    let path_of = |number: &str| Some(files.get(number.parse::<usize>().ok()?)?.path.to_string_lossy());
    let parts = text.split(FileId::STAND_IN_MARK).enumerate();
    parts.map(|(index, part)| path_of(part).filter(|_| index % 2 == 1).unwrap_or(part.into())).collect()
}
