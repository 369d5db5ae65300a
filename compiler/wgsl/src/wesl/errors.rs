//! Turns the `wesl` crate's errors into diagnostics. Those about imports come without a place.

use super::{
    defines,
    resolver::{Module, spell},
};
use crate::{
    lexer::{self, Token},
    problem::error_at,
    text::Place,
};
use shaderd_model::{Diagnostic, SourceFile};
use wesl::{CondCompError, Error, ImportError, ModulePath, ResolveError, syntax::PathOrigin};
use wgsl_parse::error::ErrorKind;

pub fn explain(error: Error, modules: &[Module], files: &[SourceFile]) -> Diagnostic {
    let wesl::Diagnostic { error, detail } = wesl::Diagnostic::from(error);
    let blamed =
        modules.iter().find(|module| detail.module_path.as_ref().is_some_and(|path| module.paths.contains(path)));
    // The module that was being read when linking stopped is the likeliest.
    let suspects = || blamed.into_iter().chain(modules.iter().rev());
    let spanned = suspects().next().zip(detail.span).map(|(module, span)| module.text.origin(span.start));
    let import_of = |path, item| {
        suspects().filter(|module| !module.paths.contains(path)).find_map(|module| find_import(module, path, item))
    };

    let (place, message, help) = match &*error {
        Error::ResolveError(ResolveError::ModuleNotFound(path, reason)) => {
            (import_of(path, None), format!("cannot import the module `{}`", spell(path)), reason.clone())
        }
        Error::ImportError(ImportError::MissingDecl(path, item)) if defines::is_constants(path) => (
            import_of(path, Some(item)),
            format!("`constants::{item}` has no value"),
            format!("pass `-D {item}=NUMBER`, or add it to `defines` in shaderd.toml"),
        ),
        Error::ImportError(ImportError::MissingDecl(path, item)) => (
            import_of(path, Some(item)),
            format!("the module `{}` has no `{item}`", spell(path)),
            "check its spelling, and any `@if` on its declaration".into(),
        ),
        Error::ImportError(ImportError::Private(item, path)) => (
            import_of(path, Some(item)),
            format!("the module `{}` imports `{item}` but does not pass it on", spell(path)),
            "import it from the module that declares it, or mark that import `@publish`".into(),
        ),
        Error::CondCompError(CondCompError::UnexpectedFeatureFlag(name)) => {
            let problem = defines::neither_on_nor_off(name);
            (spanned, problem.message, problem.help.unwrap_or_default())
        }
        Error::CondCompError(error) => (spanned, error.to_string(), defines::CONDITION_HELP.into()),
        Error::ParseError(error) => {
            (spanned, syntax_error(&error.error), "docs/wgsl.md lists the WESL syntax that is not supported yet".into())
        }
        other => (spanned, other.to_string(), "check this shader's imports".into()),
    };
    place.map_or_else(|| Diagnostic::error(&message), |place| error_at(place, files, &message)).with_help(help)
}

fn syntax_error(error: &ErrorKind) -> String {
    match error {
        ErrorKind::UnexpectedToken { token, .. } if token.contains('`') => format!("unexpected {token}"),
        // A long list of all that the grammar allows helps nobody.
        ErrorKind::UnexpectedToken { token, expected } if expected.len() > 5 => format!("unexpected `{token}`"),
        _ => error.to_string(),
    }
}

/// Where a module spells a path: in an import, or inline, as in `package::light::shade(…)`.
fn find_import(module: &Module, path: &ModulePath, item: Option<&str>) -> Option<Place> {
    let last = match &path.origin {
        PathOrigin::Package(chain) => path.last().or(chain.rsplit('/').next()),
        _ => path.last(),
    };
    let tokens: Vec<_> = lexer::tokens(module.text.as_str()).collect();
    let in_path = |statement: &[Token], name: &str| {
        let is_import = statement.iter().any(|token| token.text == "import");
        let colons =
            |at: usize| statement.get(at..at + 2).is_some_and(|pair| pair.iter().all(|token| token.text == ":"));
        let is_path = |at: usize| is_import || colons(at + 1) || at >= 2 && colons(at - 2);
        (0..statement.len()).find(|&at| statement[at].text == name && is_path(at)).map(|at| statement[at].start)
    };
    let statements = || tokens.split(|token| token.text == ";");
    let name = item.or(last)?;
    // Under `import a::b as c`, no statement has both the module's name and the item's.
    let with_module = statements().filter(|statement| last.is_some_and(|last| in_path(statement, last).is_some()));
    let offset = with_module.chain(statements()).find_map(|statement| in_path(statement, name))?;
    Some(module.text.origin(offset))
}
