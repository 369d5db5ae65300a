//! naga refuses `requires` for language extensions that it has in all but name, or that our repairs supply.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

const SUPPLIED: [&str; 5] = [
    "subgroup_id",
    "subgroup_uniformity",
    "swizzle_assignment",
    "texture_formats_tier1",
    "unrestricted_pointer_parameters",
];

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    match problem.message.contains("language extension") {
        true => code.drop_from_directives("requires", &SUPPLIED),
        false => Vec::new(),
    }
}
