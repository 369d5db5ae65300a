//! For an `f16`, naga gives the exponent from `frexp` 16 bits, where WGSL and SPIR-V want an `i32`.
//! Every `f16` is also an `f32`, so a function does the work there.

use super::tree::{Rewriter, Value};
use naga::{Handle, Scalar, Type};
use wgsl_parse::syntax::Span;

impl Rewriter<'_> {
    pub fn widen_frexp(&mut self, call: Span, argument: Value, result: Handle<Type>) -> Option<()> {
        self.evaluator[argument.ty].scalar().filter(|&scalar| scalar == Scalar::F16)?;
        let wide = self.evaluator.with_scalar(argument.ty, Scalar::F32)?;
        let [half, wide] = [argument.ty, wide].map(|ty| self.evaluator.spell_type(ty));
        let result = self.declare_result_struct(result)?;
        self.declare(format!(
            "fn {result}_of(x: {half}) -> {result} {{ \
             let parts = frexp({wide}(x)); return {result}({half}(parts.fract), parts.exp); }}"
        ));
        self.replace(call.start..call.start + "frexp".len(), format!("{result}_of"));
        Some(())
    }
}
