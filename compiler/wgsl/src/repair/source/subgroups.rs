//! naga has nearly all of the `subgroups` extension. It lacks `subgroupElect`, and invocation numbers that are not `u32`.

use super::tree::Rewriter;
use wgsl_parse::syntax::ExpressionNode;

/// The elected invocation is the active one with none before it.
const ELECT: &str = "@must_use fn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }";

impl Rewriter<'_> {
    pub fn complete_subgroups(&mut self, builtin: &str, arguments: &[ExpressionNode]) {
        let takes_an_invocation =
            matches!(builtin, "quadBroadcast" | "subgroupBroadcast") || builtin.starts_with("subgroupShuffle");
        match arguments {
            // `| 0` keeps it an error to pass anything but an integer.
            [_, invocation] if takes_an_invocation => self.surround(invocation.span(), "u32((", ") | 0)"),
            [] if builtin == "subgroupElect" => self.declare(ELECT.to_owned()),
            _ => {}
        }
    }
}
