//! Links WESL into one plain WGSL text, through the `wesl` crate.

mod blocks;
mod cargo;
mod defines;
mod errors;
mod folder;
mod literals;
mod names;
mod npm;
mod packages;
mod resolver;
mod unparse;

pub use names::{Names, restore_in_message};

use crate::{Linked, lexer};
use resolver::Resolver;
use shaderd_model::{Diagnostic, Options, Sources};
use wesl::CompileOptions;

/// Whether the text has anything that only WESL has.
pub fn is_used_in(text: &str) -> bool {
    let mut previous = "";
    lexer::tokens(text).any(|token| {
        let pair = (std::mem::replace(&mut previous, token.text), token.text);
        matches!(pair, (_, "import") | (":", ":") | ("@", "if" | "elif" | "else"))
    })
}

/// `main` is the shader, with its `#` directives carried out.
pub fn link(main: &Linked, options: &Options, sources: &mut dyn Sources) -> Result<Linked, Vec<Diagnostic>> {
    let resolver = Resolver::new(main, options, sources);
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
        features: defines::features(options),
    };
    let compiled = wesl::compile(&resolver::main_path(), &resolver, &resolver, &settings);
    let (modules, files) = resolver.finish()?;
    let syntax = compiled.map_err(|error| vec![errors::explain(error, &modules, &files)])?.syntax;
    let text = unparse::unparse(&syntax, &modules);
    Ok(Linked { text, files, has_linker_names: true })
}
