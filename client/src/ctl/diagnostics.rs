//! One style of diagnostic for every language, and for `shaderd.toml`.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use shaderd_builder::Error;
use shaderd_protocol::Message;
use shaderd_protocol::model::Severity;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Github,
}

pub fn fatal(error: &Error, format: Format) {
    let Error::Config(error) = error else {
        let title = Group::with_title(Level::ERROR.primary_title(error.to_string()));
        return anstream::eprintln!("{}", Renderer::styled().render(&[title]));
    };
    anstream::eprintln!("{}", render(&error.0));
    if format == Format::Github {
        println!("{}", github_annotation(&error.0));
    }
}

/// With colours, which `anstream` drops where they are not wanted.
pub fn render(message: &Message) -> String {
    let level = match message.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let file = message.file.to_string_lossy();
    let (title, details) = message.message.split_once('\n').unwrap_or((&message.message, ""));
    // glslang quotes a token even when it has none.
    let title = title.trim_start_matches("'' :").trim_start();
    let mut group = match (message.line, &message.source_line) {
        (Some(line), Some(text)) => {
            let mark = AnnotationKind::Primary.span(marked_range(message, text));
            level
                .primary_title(title)
                .element(Snippet::source(text).path(&*file).line_start(line as usize).annotation(mark))
        }
        (Some(line), None) => level.primary_title(title).element(Origin::path(&*file).line(line as usize)),
        (None, _) => Group::with_title(level.primary_title(format!("{file}: {title}"))),
    };
    group = group.elements((!details.is_empty()).then(|| Level::NOTE.message(details.trim())));
    group = group.elements(
        message.included_from.iter().map(|file| Level::NOTE.message(format!("included from {}", file.display()))),
    );
    Renderer::styled().render(&[group.elements(message.help.iter().map(|help| Level::HELP.message(help)))])
}

/// glslang gives no column, but begins most messages with the token at fault in quotes.
fn marked_range(message: &Message, line: &str) -> Range<usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    if let Some((start, first)) =
        message.column.and_then(|column| line.char_indices().nth(column.saturating_sub(1) as usize))
    {
        return start..start + line[start..].find(|c| !is_word(c)).unwrap_or(line.len() - start).max(first.len_utf8());
    }
    let token =
        message.message.strip_prefix('\'').and_then(|rest| rest.split_once("' :")).map_or("", |(token, _)| token);
    let stands_alone =
        |&(at, _): &(usize, _)| !line[..at].ends_with(is_word) && !line[at + token.len()..].starts_with(is_word);
    let mut places = line.match_indices(token).filter(stands_alone);
    match (places.next(), places.next()) {
        (Some((at, _)), None) if !token.is_empty() => at..at + token.len(),
        _ => line.trim_end().len() - line.trim().len()..line.trim_end().len(),
    }
}

pub fn github_annotation(message: &Message) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let command = match message.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    // GitHub matches paths from the checkout's root, wherever the step runs.
    let absolute = message.file.canonicalize().unwrap_or_else(|_| message.file.0.clone());
    let root = std::env::var_os("GITHUB_WORKSPACE").and_then(|root| std::fs::canonicalize(root).ok());
    let file = root.and_then(|root| absolute.strip_prefix(root).ok()).unwrap_or(&message.file);
    let file = data(&file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
    let place = [("line", message.line), ("col", message.column)];
    let place: String = place.iter().filter_map(|(name, value)| Some(format!(",{name}={}", (*value)?))).collect();
    format!("::{command} file={file}{place}::{}", data(&message.message))
}
