//! Built-ins and constants that have no way into WGSL. naga refuses their declarations, which have no line.

use crate::refusal::Refusal;
use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::Editor;
use spirv::{BuiltIn, Op, Word};
use std::collections::HashMap;

/// Refuses the module if its code uses one.
pub fn refuse_lacking_values(editor: &Editor) -> Result<(), Refusal> {
    let mut lacking: HashMap<_, _> = editor.module.annotations.iter().filter_map(lacking_built_in).collect();
    for constant in &editor.module.types_global_values {
        let feature = match (constant.class.opcode, &constant.operands[..]) {
            (Op::ConstantComposite, parts) => parts.iter().find_map(|part| lacking.get(&part.id_ref_any()?)).cloned(),
            (Op::Constant, &[Operand::LiteralBit32(bits)]) if is_f32(editor, constant) => {
                (!f32::from_bits(bits).is_finite()).then(|| "constants that are infinite or NaN".to_owned())
            }
            _ => None,
        };
        lacking.extend(constant.result_id.zip(feature));
    }
    let code = editor.module.functions.iter().flat_map(|function| function.all_inst_iter());
    let mut used = code.flat_map(|instruction| &instruction.operands).filter_map(Operand::id_ref_any);
    used.find_map(|id| lacking.get(&id)).map_or(Ok(()), |feature| Err(Refusal::lacks(feature)))
}

fn lacking_built_in(annotation: &Instruction) -> Option<(Word, String)> {
    use BuiltIn::*;
    let [Operand::IdRef(variable), _, Operand::BuiltIn(built_in)] = annotation.operands[..] else { return None };
    let is_lacking = matches!(
        built_in,
        BaseInstance
            | BaseVertex
            | DrawIndex
            | HelperInvocation
            | Layer
            | PointCoord
            | SamplePosition
            | ShadingRateKHR
            | ViewportIndex
    );
    is_lacking.then(|| (variable, format!("the built-in {built_in:?}")))
}

fn is_f32(editor: &Editor, constant: &Instruction) -> bool {
    let ty = constant.result_type.and_then(|ty| editor.global(ty));
    ty.is_some_and(|ty| ty.class.opcode == Op::TypeFloat && ty.operands == [Operand::LiteralBit32(32)])
}
