//! Explains the `#` directives of other tools, such as Bevy's `naga_oil`, with the WESL for each.

use crate::{lexer, problem::error_at, text::Place};
use shaderd_model::{Diagnostic, SourceFile};

pub fn refuse_foreign_directives(file: &SourceFile) -> Result<(), Vec<Diagnostic>> {
    let Some(hash) =
        file.text.contains('#').then(|| lexer::tokens(&file.text).find(|token| token.text == "#")).flatten()
    else {
        return Ok(());
    };
    let line = file.text[hash.end()..].lines().next().unwrap_or_default();
    let line = line.split_once("//").map_or(line, |(code, _)| code).trim();
    let (directive, rest) =
        line.split_at(line.find(|next: char| !next.is_alphabetic() && next != '_').unwrap_or(line.len()));
    let rest = rest.trim().trim_end_matches(';');
    let condition =
        |test| format!("in WESL, put `@if({test})` before each declaration or statement, and pass `-D NAME`");
    let help = match directive {
        "import" | "include" => format!("in WESL, write `import {};`", import_path(rest)),
        "ifdef" => condition(rest.to_owned()),
        "ifndef" => condition(format!("!{rest}")),
        "if" | "elif" | "else" | "endif" => condition("NAME".to_owned()),
        "define_import_path" => "remove it: in WESL, a module's path is its file's, as in `import package::folder::file::item;`".into(),
        _ => "WESL has no macros: use a `const`, an `override` with `--override NAME=VALUE`, or `@if(NAME)` with `-D NAME`".into(),
    };
    let message =
        format!("`#{directive}` is not WGSL or WESL: it belongs to another tool's preprocessor, such as naga_oil");
    Err(vec![
        error_at(Place { file: file.id, offset: hash.start }, std::slice::from_ref(file), message).with_help(help),
    ])
}

fn import_path(spelled: &str) -> String {
    if spelled.contains("::") && !spelled.contains('"') {
        // A list may go on in the following lines.
        let unclosed = spelled.matches('{').count().saturating_sub(spelled.matches('}').count());
        return format!("{spelled}{}", "…}".repeat(unclosed));
    }
    let (file, items) = spelled.split_once("::").unwrap_or((spelled, "ITEM"));
    let file = file.trim_matches(['"', '<', '>']).trim_end_matches(".wgsl");
    format!("package::{}::{items}", file.replace('/', "::"))
}
