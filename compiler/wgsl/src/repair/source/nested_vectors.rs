//! naga misreads a constant vector that is made of vectors. It counts `vec2()` as one component, so
//! `vec4(vec2(), 7, 9)[1]` is 7, and `select` and matrix products do the same to any vector.
//! A constant vector among a constructor's arguments is therefore spelled out, component by component.

use super::tree::{Rewriter, Value};
use crate::text::Edit;
use naga::TypeInner;
use wgsl_parse::syntax::ExpressionNode;

impl Rewriter<'_> {
    /// `earlier_edits` counts those made before the arguments were read. These replace the later ones.
    pub fn spell_out_vectors(&mut self, arguments: &[ExpressionNode], values: &[Option<Value>], earlier_edits: usize) {
        for (argument, &value) in arguments.iter().zip(values).filter(|_| arguments.len() > 1) {
            if let Some(value) = value.filter(|value| matches!(self.evaluator[value.ty], TypeInner::Vector { .. }))
                && let Some(components) = self.evaluator.spell_components(value)
            {
                self.edits.insert(earlier_edits, Edit::replace(argument.span().range(), components));
            }
        }
    }
}
