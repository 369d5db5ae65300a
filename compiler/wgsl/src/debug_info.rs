//! Points a module's debug information at the user's files. naga knows only the one text that it was given.

use crate::{problem::line_and_column, text::Text};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Op, SourceLanguage},
};
use shaderd_model::SourceFile;
use shaderd_spirv::Editor;
use std::collections::HashMap;

/// One instruction holds 65,535 words, its other operands included.
const MOST_BYTES: usize = 4 * 65_000;

pub fn apply(editor: &mut Editor, text: &Text, files: &[SourceFile]) {
    let debug = &mut editor.module.debug_string_source;
    let naga_name =
        debug.iter().find(|it| it.class.opcode == Op::Source).and_then(|it| it.operands.get(2)?.id_ref_any());
    // Other strings are the formats of `debugPrintf`.
    debug.retain(|instruction| instruction.class.opcode == Op::String && instruction.result_id != naga_name);
    let names: HashMap<_, _> = files.iter().map(|file| (file.id, (embed(editor, file), file))).collect();

    let line_starts: Vec<_> = [0].into_iter().chain(text.as_str().match_indices('\n').map(|(at, _)| at + 1)).collect();
    editor.rewrite_code(|_, mut instruction, code| {
        if let (Op::Line, &[_, Operand::LiteralBit32(line), Operand::LiteralBit32(column)]) =
            (instruction.class.opcode, &instruction.operands[..])
        {
            // No statement starts a text: that is where naga puts those that it made up.
            let offset = line_starts[line as usize - 1] + column as usize - 1;
            let place = text.origin(offset);
            let Some(&(name, file)) = names.get(&place.file).filter(|_| offset > 0) else { return };
            let (line, column) = line_and_column(&file.text, place.offset);
            instruction.operands =
                vec![Operand::IdRef(name), Operand::LiteralBit32(line), Operand::LiteralBit32(column)];
        }
        code.push(instruction);
    });
}

/// Adds a file's name and text, and returns the name's id.
fn embed(editor: &mut Editor, file: &SourceFile) -> u32 {
    let name = editor.new_id();
    let debug = &mut editor.module.debug_string_source;
    debug.push(Instruction::new(Op::String, None, Some(name), vec![file.name.as_str().into()]));
    // A NUL, which a comment may hold, would end the string.
    let text = file.text.replace('\0', " ");
    let mut rest = text.as_str();
    let language = vec![Operand::SourceLanguage(SourceLanguage::WGSL), Operand::LiteralBit32(0), Operand::IdRef(name)];
    let (mut op, mut operands) = (Op::Source, language);
    while op == Op::Source || !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(MOST_BYTES));
        operands.push(piece.into());
        debug.push(Instruction::new(op, None, None, operands));
        (op, operands, rest) = (Op::SourceContinued, Vec::new(), after);
    }
    name
}
