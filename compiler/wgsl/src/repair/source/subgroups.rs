//! naga has nearly all of the `subgroups` extension, yet refuses to enable it. What it lacks is
//! `subgroupElect`, and invocation numbers that are not `u32`.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

const TAKING_AN_INVOCATION: [&str; 6] = [
    "quadBroadcast",
    "subgroupBroadcast",
    "subgroupShuffle",
    "subgroupShuffleDown",
    "subgroupShuffleUp",
    "subgroupShuffleXor",
];

/// The elected invocation is the active one with none before it.
const ELECT: &str = "@must_use fn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }";

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    if !problem.message.contains("`subgroups` enable-extension") {
        return Vec::new();
    }
    let mut edits = code.drop_from_directives("enable", &["subgroups"]);
    if edits.is_empty() {
        return edits;
    }
    for call in TAKING_AN_INVOCATION.iter().flat_map(|name| code.builtin_calls(name)) {
        if let [_, invocation] = &call.arguments[..] {
            // `| 0` keeps it an error to pass anything but an integer.
            edits.extend(code.surround(invocation.clone(), "u32((", ") | 0)"));
        }
    }
    if !code.builtin_calls("subgroupElect").is_empty() {
        edits.push(code.declare(ELECT));
    }
    edits
}
