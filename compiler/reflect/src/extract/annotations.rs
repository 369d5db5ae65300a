//! Decorations and execution modes.

use super::{Extractor, ITEM_COST, sorted_set};
use crate::{
    Error, Qualifiers,
    spirv::{Annotation, Operand, enumerant, opcode_name, text},
};
use rspirv::{grammar::OperandKind, spirv::Decoration};

impl Extractor<'_> {
    pub(super) fn qualifiers(&mut self, id: u32, member: Option<u32>) -> Result<Qualifiers, Error> {
        use Decoration::*;
        let mut qualifiers = Qualifiers::default();
        let mut others = Vec::new();
        for annotation in self.module.annotations(id, member) {
            self.spend(ITEM_COST / 8)?;
            let value = annotation.parameter();
            match annotation.decoration() {
                Some(Location) => qualifiers.location = value,
                // Zero is what their absence means.
                Some(Component) => qualifiers.component = value.filter(|&value| value != 0),
                Some(Index) => qualifiers.index = value.filter(|&value| value != 0),
                Some(InputAttachmentIndex) => qualifiers.input_attachment_index = value,
                Some(BuiltIn) => qualifiers.builtin = value.map(|value| enumerant(OperandKind::BuiltIn, value)),
                // These have fields of their own.
                Some(DescriptorSet | Binding | NonWritable | NonReadable | MatrixStride | RowMajor | ColMajor) => {}
                Some(Offset) if member.is_some() => {}
                // These bear only on the code, or on debugging.
                Some(RelaxedPrecision | Restrict | Aliased | RestrictPointer | AliasedPointer | NoContraction) => {}
                Some(Coherent | Volatile | NonUniform | UserSemantic | UserTypeGOOGLE | CounterBuffer) => {}
                _ => others.push(self.annotation_text(annotation)?),
            }
        }
        qualifiers.decorations = sorted_set(others);
        Ok(qualifiers)
    }

    /// As in assembly, with each id replaced by what it stands for.
    pub(super) fn annotation_text(&mut self, annotation: &Annotation) -> Result<String, Error> {
        let mut parts = Vec::new();
        if annotation.body.op().is_none() {
            parts.push(Ok(opcode_name(annotation.body.opcode)));
        }
        self.spend(annotation.body.word_count() * ITEM_COST)?;
        annotation.walk(|operand| parts.extend(self.operand_text(operand, 0).transpose()));
        Ok(parts.into_iter().collect::<Result<Vec<_>, _>>()?.join(" "))
    }

    pub(super) fn operand_text(&mut self, operand: Operand, depth: usize) -> Result<Option<String>, Error> {
        Ok(Some(match operand {
            Operand::Result(_) => return Ok(None),
            Operand::Id(id) if self.module.declaration(id).is_some() => self.constant(id, depth + 1)?.text,
            Operand::Id(_) => "id".to_owned(),
            Operand::Literal(word) | Operand::Unknown(word) => word.to_string(),
            Operand::Text(words) => format!("{:?}", text(words)),
            Operand::Enumerant(kind, value) => enumerant(kind, value),
        }))
    }
}
