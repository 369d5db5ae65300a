//! Negates `position.y` in what a vertex shader returns.

use crate::{
    declarations::{Declaration, extent, without_attributes},
    text::Edit,
};
use naga::{Binding, BuiltIn, EntryPoint, Module, TypeInner};

/// Passes each result through a new function called `helper`.
pub fn edits(source: &str, declaration: Declaration, entry: &EntryPoint, module: &Module, helper: &str) -> Vec<Edit> {
    let is_position = |binding: &Option<Binding>| matches!(binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })));
    let member = match entry.function.result.as_ref().map(|result| &module.types[result.ty].inner) {
        Some(TypeInner::Struct { members, .. }) => members.iter().find(|member| is_position(&member.binding)),
        _ => None,
    };
    let path = member.and_then(|member| member.name.as_ref()).map(|name| format!(".{name}")).unwrap_or_default();
    let [_, result, block] = declaration.function_parts();
    // The arrow is two tokens.
    let ty = &source[extent(without_attributes(&result[2..]))];
    let function = format!(
        "\n\nfn {helper}(output: {ty}) -> {ty} {{\n    var flipped = output;\n    \
         flipped{path}.y = -flipped{path}.y;\n    return flipped;\n}}"
    );

    let mut edits = vec![Edit::insert(extent(declaration.tokens).end, function)];
    for statement in block.split(|token| token.text == ";") {
        if let Some(keyword) = statement.iter().position(|token| token.text == "return") {
            let value = extent(&statement[keyword + 1..]);
            edits.extend([Edit::insert(value.start, format!(" {helper}(")), Edit::insert(value.end, ")")]);
        }
    }
    edits
}
