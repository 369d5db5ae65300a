//! Rewrites of the source into WGSL that means the same and that naga can compile.
//!
//! All are made in one walk of the syntax tree, as edits to the text, so that every place leads back to the user's.

mod constant_builtins;
mod directives;
mod f16_frexp;
mod nested_arrays;
mod nested_vectors;
mod signs;
mod spelling;
mod struct_alignment;
mod subgroups;
mod swizzle_assignment;
mod tree;

pub use signs::may_mislead_naga;

use crate::{problem::Problem, syntax, text::Text};

/// Returns the syntax error, if one kept it from the tree. naga's words for it are usually better.
pub fn apply(text: &mut Text) -> Result<Option<Problem>, Problem> {
    *text = text.edited(directives::edits(text.as_str()));
    match syntax::parse(text.as_str()) {
        Ok(unit) => *text = text.edited(tree::Rewriter::edits(text.as_str(), &unit)?),
        Err(error) => return Ok(Some(error)),
    }
    Ok(None)
}
