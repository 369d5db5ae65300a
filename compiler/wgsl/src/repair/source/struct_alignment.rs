//! naga forgets a struct's `@align` members once it has laid that struct out, so a struct that holds
//! it puts it too early. Each member of such a type is given its alignment outright.

use super::tree::Rewriter;
use naga::{Handle, Type, TypeInner};
use wgsl_parse::syntax::{Attribute, StructMemberNode};

impl Rewriter<'_> {
    /// Returns the member's alignment, if an `@align` in it or in its type sets that.
    pub fn align_member(&mut self, member: &StructMemberNode, ty: Handle<Type>) -> Option<u32> {
        let mut written = None;
        for attribute in &member.attributes {
            match attribute.node() {
                Attribute::Align(bytes) => written = Some(self.whole_number(bytes)),
                _ => self.attribute(attribute),
            }
        }
        written.unwrap_or_else(|| {
            let natural = self.evaluator.layout(ty)?.alignment.round_up(1);
            let bytes = self.raised_alignment(ty).filter(|&bytes| bytes > natural)?;
            self.surround(member.span(), &format!("@align({bytes}) "), "");
            Some(bytes)
        })
    }

    fn raised_alignment(&self, ty: Handle<Type>) -> Option<u32> {
        match self.evaluator[ty] {
            TypeInner::Array { base, .. } => self.raised_alignment(base),
            _ => self.alignments.get(&ty).copied(),
        }
    }
}
