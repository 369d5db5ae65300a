//! When SPIRV-Tools evaluates an operation on integer vectors, it loses an operand whose lane is `OpConstantNull`, and
//! gives a wrong value. naga spells every zero value so, and any part of one can become a lane.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids},
    instructions,
};
use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

/// One instruction holds 65,535 words.
const MOST_PARTS: usize = 65_532;

/// The module with plain zeros in place of null integers and booleans, if it is naga's. Any other must keep the
/// bytes that its own compiler gives.
pub fn spelled_out(words: Cow<'_, [u32]>) -> Result<Cow<'_, [u32]>, String> {
    if !shaderd_spirv::is_from_naga(&words) || !instructions(&words).any(|instruction| instruction.is(Op::ConstantNull))
    {
        return Ok(words);
    }
    let mut editor = Editor::open(&words).map_err(|error| error.to_string())?;
    // The optimiser never looks into workgroup memory, whose arrays are the long ones.
    let fills = fills_of_workgroup_memory(&editor);
    let mut zeros = Zeros::default();
    for global in editor.module.types_global_values.clone() {
        let spelled = match (global.class.opcode, global.result_type, global.result_id) {
            (Op::ConstantNull, Some(ty), Some(id)) if !fills.contains(&id) => zeros.spell(&mut editor, ty, id),
            _ => global,
        };
        zeros.globals.push(spelled);
    }
    editor.module.types_global_values = zeros.globals;
    Ok(editor.finish().into())
}

/// The values that are stored to workgroup variables, and have no other use.
fn fills_of_workgroup_memory(editor: &Editor) -> HashSet<Word> {
    let (mut stored, mut used) = (HashSet::new(), HashSet::new());
    for instruction in editor.module.all_inst_iter() {
        let target = first_id(instruction).and_then(|id| editor.global(id));
        let is_shared = target.is_some_and(|variable| variable.operands == [StorageClass::Workgroup.into()]);
        let uses = if instruction.class.opcode == Op::Store && is_shared { &mut stored } else { &mut used };
        uses.extend(instruction.operands.iter().filter_map(Operand::id_ref_any));
    }
    &stored - &used
}

#[derive(Default)]
struct Zeros {
    globals: Vec<Instruction>,
    by_type: HashMap<Word, Word>,
}

impl Zeros {
    /// Declares the parts, and gives the declaration of the whole.
    fn spell(&mut self, editor: &mut Editor, ty: Word, id: Word) -> Instruction {
        let lanes = editor.lanes(ty).map(|(lane, count)| vec![lane; count as usize]);
        let parts = lanes.or_else(|| editor.parts(ty)).filter(|parts| parts.len() <= MOST_PARTS);
        let (op, operands) = match editor.global(ty).map(|ty| (ty.class.opcode, &ty.operands[..])) {
            Some((Op::TypeBool, _)) => (Op::ConstantFalse, Vec::new()),
            Some((Op::TypeInt, &[Operand::LiteralBit32(bits), _])) => {
                (Op::Constant, vec![Operand::LiteralBit32(0); bits.div_ceil(32) as usize])
            }
            _ => match parts {
                Some(parts) => (Op::ConstantComposite, ids(parts.into_iter().map(|part| self.of(editor, part)))),
                None => (Op::ConstantNull, Vec::new()),
            },
        };
        Instruction::new(op, Some(ty), Some(id), operands)
    }

    fn of(&mut self, editor: &mut Editor, ty: Word) -> Word {
        if let Some(&id) = self.by_type.get(&ty) {
            return id;
        }
        let id = editor.new_id();
        let declaration = self.spell(editor, ty, id);
        self.globals.push(declaration);
        self.by_type.insert(ty, id);
        id
    }
}
