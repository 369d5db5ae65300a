//! What glslang's program prints, in the layout that builds parse.

use crate::dropin::own_help;
use shaderd_protocol::Message;
use shaderd_protocol::model::Severity;

pub fn log<'a>(diagnostics: impl Iterator<Item = &'a Message>) -> String {
    let (mut text, mut errors) = (String::new(), 0);
    for diagnostic in diagnostics {
        text += match diagnostic.severity {
            Severity::Error => "ERROR: ",
            Severity::Warning => "WARNING: ",
            Severity::Note => "",
        };
        if let Some(line) = diagnostic.line {
            text += &format!("{}:{line}: ", diagnostic.file.display());
            errors += usize::from(diagnostic.severity == Severity::Error);
        }
        text += &format!("{}\n", diagnostic.message);
        text.extend(own_help(diagnostic).map(|help| format!("NOTE: {help}\n")));
    }
    if errors > 0 {
        text += &format!("ERROR: {errors} compilation errors.  No code generated.\n\n");
    }
    if text.is_empty() { text } else { text + "\n" }
}
