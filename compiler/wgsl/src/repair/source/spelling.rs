//! Sound spellings that naga's parser refuses.

use super::tree::Rewriter;
use wgsl_parse::syntax::{Attribute, Attributes, ConstAssert, Span};

impl Rewriter<'_> {
    /// naga takes a bracket after `const_assert` to enclose the whole condition, and so refuses `(a + b) == c`.
    pub fn bracket_assertion(&mut self, assertion: &ConstAssert) {
        self.surround(assertion.expression.span(), "(", ")");
    }

    /// naga refuses `@diagnostic` on statements and blocks. It only sets how loud warnings are that naga does not give.
    pub fn drop_diagnostic_attributes(&mut self, attributes: &Attributes) {
        for attribute in attributes.iter().filter(|attribute| matches!(attribute.node(), Attribute::Diagnostic(_))) {
            self.replace(attribute.span().range(), " ");
        }
    }

    /// naga reads `a--b` as a decrement.
    pub fn split_double_minus(&mut self, right: Span) {
        if self.source.get(right.start - 1..=right.start) == Some("--") {
            self.replace(right.start - 1..right.start, "- ");
        }
    }

    /// naga cannot read `0x1p-2h`. It can convert the abstract literal.
    pub fn convert_hex_half(&mut self, literal: Span) {
        if let Some(digits) = self.source[literal.range()].strip_suffix('h') {
            self.replace(literal.range(), format!("f16({digits})"));
        }
    }
}
