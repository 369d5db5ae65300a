//! Links WESL into one plain WGSL text, through the `wesl` crate.

mod errors;
mod foreign;
mod literals;
mod names;
mod packages;
mod resolver;
mod unparse;

pub use foreign::refuse_foreign_directives;
pub use names::{Names, restore_in_message};

use crate::{Linked, lexer};
use resolver::Resolver;
use shaderd_model::{Diagnostic, Options, SourceFile, Sources};
use wesl::{CompileOptions, Feature, Features};

/// Whether the text has anything that only WESL has.
pub fn is_used_in(text: &str) -> bool {
    let mut previous = "";
    lexer::tokens(text).any(|token| {
        let pair = (std::mem::replace(&mut previous, token.text), token.text);
        matches!(pair, (_, "import") | (":", ":") | ("@", "if" | "elif" | "else"))
    })
}

pub fn link(main: &SourceFile, options: &Options, sources: &mut dyn Sources) -> Result<Linked, Vec<Diagnostic>> {
    let resolver = Resolver::new(main, sources);
    let settings = CompileOptions {
        imports: true,
        condcomp: true,
        generics: false,
        // Only what the shader uses is read and linked, so an edit elsewhere changes no key.
        strip: true,
        lazy: true,
        lower: false,
        // naga does this better, and with a place for every error.
        validate: false,
        // Otherwise a module could use the shader's declarations without importing them.
        mangle_root: true,
        keep: Some(Vec::new()),
        keep_root: false,
        features: features(options),
    };
    let compiled = wesl::compile(&resolver::main_path(), &resolver, &resolver, &settings);
    let modules = resolver.finish()?;
    let syntax = compiled.map_err(|error| vec![errors::explain(error, &modules)])?.syntax;
    let text = unparse::unparse(&syntax, &modules);
    Ok(Linked { text, files: modules.into_iter().map(|module| module.file).collect(), has_linker_names: true })
}

fn features(options: &Options) -> Features {
    let state = |value: &str| match value {
        "" | "1" | "true" => Feature::Enable,
        "0" | "false" => Feature::Disable,
        // Only where a condition asks: GLSL shaders in the same build may want a number.
        _ => Feature::Error,
    };
    let flags = options.defines.iter().map(|(name, value)| (name.clone(), state(value))).collect();
    Features { default: Feature::Disable, flags }
}
