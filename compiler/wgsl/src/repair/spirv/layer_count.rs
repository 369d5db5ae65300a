//! For `textureNumLayers`, naga asks for the size of mip level 0, even of storage and multisampled
//! textures, which have no levels.

use crate::problem::Problem;
use naga::TypeInner;
use rspirv::{
    dr::{Instruction, Operand},
    spirv::Op,
};
use shaderd_spirv::{Editor, edit::first_id};

pub fn is_needed(module: &naga::Module) -> bool {
    module
        .types
        .iter()
        .any(|(_, ty)| matches!(ty.inner, TypeInner::Image { arrayed: true, class, .. } if !class.is_mipmapped()))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let types = editor.result_types();
    editor.rewrite_code(|editor, mut query, code| {
        if query.class.opcode == Op::ImageQuerySizeLod
            && let Some([_, _, _, _, multisampled, sampled, ..]) =
                first_id(&query).and_then(|image| editor.image_type(types[&image])).map(|ty| &ty.operands[..])
            && (*multisampled == Operand::LiteralBit32(1) || *sampled != Operand::LiteralBit32(1))
        {
            query.operands.truncate(1);
            query = Instruction::new(Op::ImageQuerySize, query.result_type, query.result_id, query.operands);
        }
        code.push(query);
    });
    Ok(())
}
