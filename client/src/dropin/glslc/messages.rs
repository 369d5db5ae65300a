//! Diagnostics in glslc's format, which editors and build scripts read.

use crate::dropin::{own_help, say};
use crate::files::is_standard_stream;
use shaderd_commands::stem_and_extension;
use shaderd_protocol::Message;
use shaderd_protocol::model::{Cause, Severity};
use std::path::Path;

#[derive(Default)]
pub struct Messages {
    warnings: usize,
    errors: usize,
}

impl Messages {
    /// Prints one input's diagnostics. False if they fail it.
    pub fn report(&mut self, input: &Path, is_assembly: bool, diagnostics: &[Message]) -> bool {
        let (mut text, mut success) = (String::new(), true);
        for diagnostic in diagnostics {
            let Message { file, message, .. } = diagnostic;
            let severity = diagnostic.severity;
            success &= severity != Severity::Error;
            if diagnostic.cause == Cause::UnknownStage {
                text += &format!("glslc: error: {}\n", unknown_stage(input));
                continue;
            }
            // glslc leaves its own complaints about the stage pragma out of the count.
            let is_counted = diagnostic.cause != Cause::StagePragma;
            self.errors += usize::from(is_counted && severity == Severity::Error);
            self.warnings += usize::from(severity == Severity::Warning);
            let label = match severity {
                Severity::Error => "error: ",
                Severity::Warning => "warning: ",
                Severity::Note => "",
            };
            text += &match (diagnostic.line, diagnostic.column, own_help(diagnostic)) {
                (Some(line), Some(column), _) if is_assembly => format!("{line}:{column}: {message}\n"),
                (Some(line), ..) => format!("{}:{line}: {label}{message}\n", file.display()),
                // Only failures that glslc does not have, such as validation, come with help and no line.
                (None, _, Some(help)) => format!("{0}: {label}{message}\n{0}: note: {help}\n", file.display()),
                (None, _, None) => format!("{}: {label}{message}\n", file.display()),
            };
        }
        say(&text);
        success
    }

    pub fn summarize(self) {
        let counts = [(self.warnings, "warning"), (self.errors, "error")].into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> =
            counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })).collect();
        if !counts.is_empty() {
            say(&format!("{} generated.\n", counts.join(" and ")));
        }
    }
}

fn unknown_stage(input: &Path) -> String {
    let name = input.display();
    match stem_and_extension(input.as_ref()).1 {
        _ if is_standard_stream(input) => {
            "'-': -fshader-stage required when input is from standard input \"-\"".to_owned()
        }
        extension @ ("glsl" | "hlsl") => {
            format!("'{name}': .{extension} file encountered but no -fshader-stage specified ahead")
        }
        _ => format!("'{name}': file not recognized: File format not recognized"),
    }
}
