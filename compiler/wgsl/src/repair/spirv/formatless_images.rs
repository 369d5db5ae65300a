//! SPIR-V has no name for `bgra8unorm`, so naga declares such a texture without a format. It leaves
//! out the capability that reading one needs.

use crate::problem::Problem;
use naga::{ImageClass, StorageFormat, TypeInner};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Capability, ImageFormat, Op},
};
use shaderd_spirv::{Editor, edit::first_id};

pub fn is_needed(module: &naga::Module) -> bool {
    let is_formatless = |class| matches!(class, ImageClass::Storage { format: StorageFormat::Bgra8Unorm, .. });
    module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::Image { class, .. } if is_formatless(class)))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let types = editor.result_types();
    let mut reads = editor.module.all_inst_iter().filter(|instruction| instruction.class.opcode == Op::ImageRead);
    let is_formatless = |ty: &Instruction| ty.operands.contains(&Operand::ImageFormat(ImageFormat::Unknown));
    let is_read =
        reads.any(|read| first_id(read).and_then(|image| editor.image_type(types[&image])).is_some_and(is_formatless));
    drop(reads);
    if is_read {
        editor.require_capability(Capability::StorageImageReadWithoutFormat);
    }
    Ok(())
}
