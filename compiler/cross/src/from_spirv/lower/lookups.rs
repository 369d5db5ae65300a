//! Texture look-ups that naga's reader would change without a word, or stop at.

use crate::refusal::Refusal;
use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids},
};
use spirv::{GlslStd450Op as Builtin, ImageOperands, Op, Word};
use std::collections::HashMap;

const ARRAYED_OPERAND: usize = 3;
const COORDINATE: usize = 1;

/// naga's reader skips these.
const LACKING: [(ImageOperands, &str); 3] = [
    (ImageOperands::OFFSET, "texel offsets that are not constant"),
    (ImageOperands::CONST_OFFSETS, "textureGatherOffsets()"),
    (ImageOperands::MIN_LOD, "a clamp on the level of detail"),
];

/// naga's reader cannot ask for a number of layers. `OpImageQuerySamples` of an array texture now stands for that.
pub fn lower_lookups(editor: &mut Editor) -> Result<(), Refusal> {
    let types = editor.result_types();
    editor.module.all_inst_iter().try_for_each(|instruction| check_lookup(editor, instruction))?;
    editor.rewrite_code(|editor, mut instruction, code| {
        let is_arrayed = first_id(&instruction).is_some_and(|image| is_arrayed(editor, types.get(&image).copied()));
        match instruction.class.opcode {
            Op::ImageQuerySize | Op::ImageQuerySizeLod if is_arrayed => {
                ask_for_layers_apart(editor, code, &mut instruction)
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => fold_offset(editor, code, &mut instruction, &types),
            Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageGather
            | Op::ImageDrefGather
                if is_arrayed =>
            {
                round_layer(editor, code, &mut instruction, &types)
            }
            _ => {}
        }
        code.push(instruction);
    });
    Ok(())
}

fn check_lookup(editor: &Editor, instruction: &Instruction) -> Result<(), Refusal> {
    let Some((at, mask)) = image_operands(instruction) else { return Ok(()) };
    let is_fetch = instruction.class.opcode == Op::ImageFetch;
    if let Some((_, feature)) = LACKING.iter().find(|(operand, _)| mask.contains(*operand) && !is_fetch) {
        return Err(Refusal::lacks(feature));
    }
    let mut level_or_gradients =
        instruction.operands[at + 1..].iter().take(1 + usize::from(mask.contains(ImageOperands::GRAD)));
    let is_level_zero = level_or_gradients.all(|operand| editor.is_zero(operand));
    match instruction.class.opcode {
        Op::ImageSampleDrefExplicitLod | Op::ImageSampleProjDrefExplicitLod if !is_level_zero => {
            Err(Refusal::lacks("shadow look-ups with gradients or a level other than 0"))
        }
        _ => Ok(()),
    }
}

fn is_arrayed(editor: &Editor, ty: Option<Word>) -> bool {
    ty.and_then(|ty| editor.image_type(ty))
        .is_some_and(|image| image.operands[ARRAYED_OPERAND] == Operand::LiteralBit32(1))
}

fn ask_for_layers_apart(editor: &mut Editor, code: &mut Vec<Instruction>, query: &mut Instruction) {
    let Some((scalar, count)) = query.result_type.and_then(|ty| editor.lanes(ty)) else { return };
    let extent = if count == 2 { scalar } else { editor.vector_type(scalar, count - 1) };
    let extent = editor.compute(code, query.class.opcode, extent, query.operands.clone());
    let layers = editor.compute(code, Op::ImageQuerySamples, scalar, query.operands[..1].to_vec());
    *query = Instruction::new(Op::CompositeConstruct, query.result_type, query.result_id, ids([extent, layers]));
}

fn fold_offset(editor: &mut Editor, code: &mut Vec<Instruction>, fetch: &mut Instruction, types: &HashMap<Word, Word>) {
    let coordinate = fetch.operands[COORDINATE].unwrap_id_ref();
    let ty = types[&coordinate];
    if let Some((scalar, 3)) = editor.lanes(ty) {
        // naga expects the module to have the type of a coordinate without its layer.
        editor.vector_type(scalar, 2);
    }
    let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
    let Some((at, mask)) = image_operands(fetch).filter(|(_, mask)| mask.intersects(offsets)) else { return };
    fetch.operands[at] = Operand::ImageOperands(mask - offsets);
    let mut offset = fetch.operands.remove(at + 1 + usize::from(mask.contains(ImageOperands::LOD))).unwrap_id_ref();
    if let Some((scalar, _)) = editor.lanes(ty).filter(|_| types[&offset] != ty) {
        let no_layers = editor.splat(scalar, 0);
        offset = editor.compute(code, Op::CompositeConstruct, ty, ids([offset, no_layers]));
    }
    fetch.operands[COORDINATE] = Operand::IdRef(editor.compute(code, Op::IAdd, ty, ids([coordinate, offset])));
}

/// Vulkan takes the nearest layer, and naga would cut the fraction off.
fn round_layer(
    editor: &mut Editor,
    code: &mut Vec<Instruction>,
    sample: &mut Instruction,
    types: &HashMap<Word, Word>,
) {
    let coordinate = sample.operands[COORDINATE].unwrap_id_ref();
    let image = first_id(sample).and_then(|image| editor.image_type(types[&image]));
    let (Some((scalar, _)), Some(image)) = (editor.lanes(types[&coordinate]), image) else { return };
    let place = Operand::LiteralBit32(match image.operands[1] {
        Operand::Dim(spirv::Dim::Dim1D) => 1,
        Operand::Dim(spirv::Dim::DimCube) => 3,
        _ => 2,
    });
    let layer = editor.compute(code, Op::CompositeExtract, scalar, vec![Operand::IdRef(coordinate), place.clone()]);
    let layer = editor.apply(code, Builtin::RoundEven, scalar, &[layer]);
    let operands = vec![Operand::IdRef(layer), Operand::IdRef(coordinate), place];
    sample.operands[COORDINATE] =
        Operand::IdRef(editor.compute(code, Op::CompositeInsert, types[&coordinate], operands));
}

/// The mask and its place. The operands that it brings follow in the order of its bits.
fn image_operands(instruction: &Instruction) -> Option<(usize, ImageOperands)> {
    instruction.operands.iter().enumerate().find_map(|(at, operand)| match operand {
        Operand::ImageOperands(mask) => Some((at, *mask)),
        _ => None,
    })
}
