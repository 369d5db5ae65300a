//! Explains the `#` forms that only other tools have, such as Bevy's `naga_oil`, with the WESL for each.

use super::lines::{Directive, split_word};
use crate::problem::Problem;

pub fn unknown(directive: &Directive) -> Problem {
    let help = match directive.name {
        "define_import_path" => {
            "remove it: in WESL, a module's path is its file's, as in `import package::folder::file::item;`"
        }
        "" if directive.rest.starts_with('{') => return substitution(directive.rest),
        _ => {
            "the directives are #include, #import, #define, #undef, #if, #ifdef, #ifndef, #elif, #else, #endif and #error"
        }
    };
    Problem::new(format!("unknown directive `#{}`", directive.name)).with_help(help)
}

/// For `#NAME` and `#{NAME}` inside a line. `after` follows the `#`.
pub fn substitution(after: &str) -> Problem {
    let name =
        Some(split_word(after.trim_start_matches(['{', '#'])).0).filter(|name| !name.is_empty()).unwrap_or("NAME");
    Problem::new("a `#` must be the first thing on its line, and start a directive").with_help(format!(
        "for the value of a define, write just `{name}`, or in WESL `constants::{name}`, and pass `-D {name}=VALUE`"
    ))
}

pub fn item_import(directive: &Directive) -> Problem {
    let path = import_path(directive.argument().trim_end_matches(';'));
    Problem::new(format!("`#{}` takes a whole file: importing a module or its items is naga_oil's", directive.name))
        .with_help(format!("in WESL, write `import {path};`"))
}

fn import_path(spelled: &str) -> String {
    if spelled.contains("::") && !spelled.contains('"') {
        // A list may go on in the following lines.
        let unclosed = spelled.matches('{').count().saturating_sub(spelled.matches('}').count());
        return format!("{spelled}{}", "…}".repeat(unclosed));
    }
    let module = |file: &str| file.trim_matches(['"', '<', '>']).trim_end_matches(".wgsl").replace('/', "::");
    match (spelled.split_once("::"), spelled.split_once(" as ")) {
        (Some((file, items)), _) => format!("package::{}::{items}", module(file)),
        (None, Some((file, alias))) => format!("package::{} as {alias}", module(file)),
        (None, None) => format!("package::{}::ITEM", module(spelled.split(' ').next().unwrap_or(spelled))),
    }
}
