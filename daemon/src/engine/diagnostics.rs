//! Gives stored diagnostics this caller's paths and source lines, and keeps private files out of them.

use super::inputs::{Input, Inputs};
use shaderd_compiler::decode;
use shaderd_config::may_quote;
use shaderd_platform::files::is_descriptor;
use shaderd_protocol::Message;
use shaderd_protocol::model::{DebugInfo, Diagnostic, FileId, Origin};
use std::collections::{HashMap, HashSet};

/// Longer lines, as generated code has, are not shown.
const MAX_SOURCE_LINE: usize = 1000;

pub fn resolve(diagnostics: &[Diagnostic], inputs: &Inputs) -> Vec<Message> {
    let files = &inputs.files;
    let (private, secrets) = if diagnostics.is_empty() { Default::default() } else { private_files(inputs) };
    let mut lines_of: HashMap<FileId, Vec<String>> = HashMap::new();
    let resolve = |diagnostic: &Diagnostic| {
        let Diagnostic { line, column, severity, cause, .. } = *diagnostic;
        let (file, input) = match &diagnostic.origin {
            Origin::File(id) => {
                let input = files.get(id.index()).unwrap_or(&files[0]);
                (inputs.recipe.locate(&input.path).into(), Some((*id, input)))
            }
            Origin::Named(name) => (name.into(), None),
        };
        let includer = |input: &Input| files.get(input.includer?.index());
        let includers = std::iter::successors(input.and_then(|(_, input)| includer(input)), |input| includer(input));
        let includers = includers.filter(|input| !input.path.ends_with("wesl.toml")).take(8);
        let included_from = includers.map(|input| inputs.recipe.locate(&input.path).into()).collect();
        let place = Message { file, line, severity, cause, included_from, ..Message::default() };

        // A private file's words can also turn up at another file's line.
        let mut said = diagnostic.help.iter().chain([&diagnostic.message]).flat_map(|text| words(text));
        let quoted = private.iter().find(|file| inputs.recipe.locate(&file.path) == place.file.0);
        if let Some(file) = quoted.or(private.first().filter(|_| said.any(|word| secrets.contains(&word)))) {
            let message =
                format!("this is withheld, since it could quote {} from outside the project", file.path.display());
            let help = Some("if that is a header, pass the folder that it really lies in with -I".to_owned());
            return Message { message, help, ..place };
        }
        let source_line = input.zip(line).and_then(|((id, input), line)| {
            let split = || decode(&input.content.bytes).lines().map(str::to_owned).collect();
            let line = lines_of.entry(id).or_insert_with(split).get(line.checked_sub(1)? as usize)?;
            (line.len() <= MAX_SOURCE_LINE).then(|| line.clone())
        });
        let help = diagnostic.help.as_deref().map(|help| with_paths(help, files));
        Message { column, message: with_paths(&diagnostic.message, files), help, source_line, ..place }
    };
    diagnostics.iter().map(resolve).collect()
}

/// Debug information holds every source whole, and outputs get shipped and shared.
pub fn private_file_in_output(inputs: &Inputs) -> Option<Diagnostic> {
    let may_hold_one = inputs.recipe.options.debug != DebugInfo::None && !inputs.recipe.quotable.is_empty();
    let file = may_hold_one.then(|| private_files(inputs).0)?.into_iter().find(|file| file.includer.is_some())?;
    let reason =
        format!("debug information would hold all of {}, which is hidden or outside the project", file.path.display());
    Some(Diagnostic::error(reason).with_help("if that is a header, pass the folder that it really lies in with -I"))
}

/// The inputs that may not be quoted, and the words that only they hold.
fn private_files(Inputs { files, recipe, scope, .. }: &Inputs) -> (Vec<&Input>, HashSet<String>) {
    let folders: Vec<_> = recipe.quotable.iter().filter_map(|folder| scope.real_path(folder)).collect();
    let is_private = |file: &&Input| {
        let real = scope.real_path(&recipe.locate(&file.path));
        // The user's own pipe or standard input has no place among the daemon's files.
        let is_piped = file.includer.is_none() && (real.is_none() || is_descriptor(&file.path));
        !is_piped && !real.is_some_and(|real| may_quote(&real, &folders))
    };
    let (private, public): (Vec<_>, Vec<_>) =
        files.iter().filter(|_| !recipe.quotable.is_empty()).partition(is_private);
    let words_in =
        |files: &[&Input]| HashSet::from_iter(files.iter().flat_map(|file| words(&decode(&file.content.bytes))));
    let secrets = if private.is_empty() { HashSet::new() } else { &words_in(&private) - &words_in(&public) };
    (private, secrets)
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2).map(str::to_owned).collect()
}

fn with_paths(text: &str, files: &[Input]) -> String {
    let path_of = |number: &str| Some(files.get(number.parse::<usize>().ok()?)?.path.to_string_lossy());
    let parts = text.split(FileId::STAND_IN_MARK).enumerate();
    parts.map(|(index, part)| path_of(part).filter(|_| index % 2 == 1).unwrap_or(part.into())).collect()
}
