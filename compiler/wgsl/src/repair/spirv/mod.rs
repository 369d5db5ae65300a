//! Repairs to the SPIR-V that naga wrote.

mod editor;
mod sample_mask;

use crate::problem::Problem;
use editor::Editor;

pub fn apply(words: Vec<u32>) -> Result<Vec<u32>, Problem> {
    let mut editor = Editor::load(&words)?;
    sample_mask::apply(&mut editor);
    Ok(editor.finish())
}
