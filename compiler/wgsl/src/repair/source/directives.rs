//! naga refuses `enable` and `requires` for extensions that it has in all but name, or that our repairs supply.
//! The syntax tree keeps no places for directives, so they are read from the tokens.

use crate::{lexer, text::Edit};

const SUPPLIED: [(&str, &str); 6] = [
    ("enable", "subgroups"),
    ("requires", "subgroup_id"),
    ("requires", "subgroup_uniformity"),
    ("requires", "swizzle_assignment"),
    ("requires", "texture_formats_tier1"),
    ("requires", "unrestricted_pointer_parameters"),
];

/// Each becomes one that naga has, and that changes nothing by itself.
pub fn edits(source: &str) -> Vec<Edit> {
    let (mut tokens, mut edits) = (lexer::tokens(source), Vec::new());
    while let Some(keyword) = tokens.next().filter(|token| matches!(token.text, "enable" | "requires" | "diagnostic")) {
        let names = tokens.by_ref().take_while(|token| token.text != ";");
        let harmless =
            if keyword.text == "enable" { "wgpu_ray_query_vertex_return" } else { "pointer_composite_access" };
        let supplied = names.filter(|name| SUPPLIED.contains(&(keyword.text, name.text)));
        edits.extend(supplied.map(|name| Edit::replace(name.range(), harmless)));
    }
    edits
}
