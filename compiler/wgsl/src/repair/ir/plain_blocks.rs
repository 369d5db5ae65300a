//! naga writes two SPIR-V blocks for each `{ }` that only ends a scope, as in every `for`, and the validator's time
//! grows with the square of their number. Scopes mean nothing in the IR, so the statements join those around them.

use super::walk;
use naga::{Block, Module, Statement};

/// What validation found stays true.
pub fn apply(module: &mut Module) {
    walk::functions(module).for_each(|function| flatten(&mut function.body));
}

fn flatten(block: &mut Block) {
    block.iter_mut().flat_map(walk::blocks).for_each(flatten);
    if block.iter().any(|statement| matches!(statement, Statement::Block(_))) {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            match statement {
                Statement::Block(inner) => block.extend_block(inner),
                other => block.push(other, span),
            }
        }
    }
}
