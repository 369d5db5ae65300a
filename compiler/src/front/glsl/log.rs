//! Reads glslang's info log.

use shaderd_model::{Cause, Diagnostic, FileId, Origin, Severity};

/// The next step, for messages that hold these words.
const ADVICE: [(&str, &str); 6] = [
    ("SPIR-V requires location", "add `layout(location = N)`, or pass --auto-locations"),
    ("layout(binding=X)", "add `layout(binding = N)`, or pass --auto-bindings"),
    ("Cannot find or open include file", "check the name, or add its folder with -I"),
    (
        "for current targeted SPIR-V version",
        "pass --target-env=vulkan1.2 or later, or set `target-env` in shaderd.toml",
    ),
    ("SPIR-V require version", "begin the shader with `#version 450`; a header cannot be compiled by itself"),
    (
        "Missing entry point",
        "add `void main()`, or check the entry point's name; a header cannot be compiled by itself",
    ),
];

pub fn parse(log: &str, origin_of: &dyn Fn(&str) -> Origin) -> Vec<Diagnostic> {
    log.lines().filter_map(|line| parse_line(line, origin_of)).collect()
}

fn parse_line(line: &str, origin_of: &dyn Fn(&str) -> Origin) -> Option<Diagnostic> {
    let prefixes = [("ERROR: ", Severity::Error), ("WARNING: ", Severity::Warning), ("Warning, ", Severity::Warning)];
    let (severity, rest) = prefixes
        .iter()
        .find_map(|(prefix, severity)| Some((*severity, line.strip_prefix(prefix)?.trim())))
        .unwrap_or((Severity::Note, line));
    let is_count = rest.split_once(" compilation errors.").is_some_and(|(count, _)| count.parse::<u32>().is_ok());
    let is_heading = rest.starts_with("Linked ") && rest.ends_with(" stage:");
    if rest.is_empty() || is_count || is_heading {
        return None;
    }
    let (origin, line, message) = match split_location(rest).filter(|_| severity != Severity::Note) {
        Some((name, line, message)) => (origin_of(name), Some(line), message.trim()),
        None => (Origin::File(FileId::MAIN), None, rest),
    };

    Some(Diagnostic {
        severity,
        origin,
        line,
        column: None,
        message: message.to_owned(),
        help: ADVICE.iter().find(|(sign, _)| message.contains(sign)).map(|(_, advice)| (*advice).to_owned()),
        cause: if message.starts_with("Linking ") { Cause::GlslangLinker } else { Cause::Glslang },
    })
}

/// Splits `name:12: message`, where the name may hold colons of its own.
fn split_location(text: &str) -> Option<(&str, u32, &str)> {
    text.match_indices(": ").find_map(|(at, separator)| {
        let (name, line) = text[..at].rsplit_once(':')?;
        Some((name, line.parse().ok()?, &text[at + separator.len()..]))
    })
}
