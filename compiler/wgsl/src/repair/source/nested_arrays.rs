//! In `array(a, b)`, where `a` is an abstract array and `b` a concrete one, naga converts both and fails on `b`.
//! It does not where the type is written out.

use super::tree::{Rewriter, Value};
use naga::{Handle, Type, TypeInner};
use wgsl_parse::syntax::Span;

impl Rewriter<'_> {
    /// For a constructor whose type was inferred.
    pub fn name_array_type(&mut self, call: Span, ty: Handle<Type>, arguments: &[Value]) {
        if let TypeInner::Array { base, .. } = self.evaluator[ty]
            && matches!(self.evaluator[base], TypeInner::Array { .. })
            && !self.evaluator[base].is_abstract(self.evaluator.types())
            && arguments.iter().any(|argument| argument.ty != base)
        {
            self.replace(call.start..call.start + "array".len(), self.evaluator.spell_type(ty));
        }
    }
}
