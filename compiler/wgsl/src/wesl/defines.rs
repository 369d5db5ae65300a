//! What the job's defines are to WESL: features for `@if`, and the items of the module `constants`.

use crate::{
    directives::condition::integer,
    lexer,
    problem::Problem,
    text::{Place, Text, TextBuilder},
};
use shaderd_model::{FileId, Options};
use wesl::{Feature, Features, ModulePath, syntax::PathOrigin};

pub const CONDITION_HELP: &str = "a condition is made of feature names, `!`, `&&` and `||`";

pub fn is_on(value: &str) -> Option<bool> {
    match value {
        "" | "true" => Some(true),
        "false" => Some(false),
        number => integer(number).map(|number| number != 0),
    }
}

pub fn neither_on_nor_off(name: &str) -> Problem {
    Problem::new(format!("the value given for `{name}` is neither on nor off"))
        .with_help(format!("pass `-D {name}`, or give it a whole number, true or false"))
}

pub fn features(options: &Options) -> Features {
    // An error only where a condition asks: another shader in the same build may want the text.
    let state = |value| is_on(value).map_or(Feature::Error, Feature::from);
    let flags = options.defines.iter().map(|(name, value)| (name.clone(), state(value))).collect();
    Features { default: Feature::Disable, flags }
}

pub fn is_constants(path: &ModulePath) -> bool {
    let is_named = |chain: &str| chain.rsplit('/').next() == Some("constants");
    path.components.is_empty() && matches!(&path.origin, PathOrigin::Package(chain) if is_named(chain))
}

/// Declares each define that is a number, true or false. One that WGSL cannot read spoils no other.
pub fn constants(options: &Options) -> Text {
    let mut text = TextBuilder::default();
    for (name, value) in &options.defines {
        let value = if value.is_empty() { "true" } else { value };
        let is_literal = |token: lexer::Token| token.is_number() || matches!(token.text, "-" | "true" | "false");
        let declaration = format!("const {name} = {value};\n");
        if lexer::tokens(value).all(is_literal)
            && wgsl_parse::parse_str(&super::literals::disguise(&declaration)).is_ok()
        {
            text.write(&declaration, Place { file: FileId::MAIN, offset: 0 });
        }
    }
    text.finish()
}
