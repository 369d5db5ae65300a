//! Restores the gaps in structs, which naga's GLSL writer leaves out.

use super::layout::Gaps;
use naga::{Handle, Module, Type};

/// Gives the structs that need padding names by which [`with_filler_members`] can find them.
pub fn mark_padded_structs(module: &mut Module, gaps: &Gaps) {
    for &ty in gaps.keys() {
        module.types.replace(ty, Type { name: Some(padded_name(ty)), ..module.types[ty].clone() });
    }
}

fn padded_name(ty: Handle<Type>) -> String {
    format!("ShaderdPadded{}Struct", ty.index())
}

/// Fills the gaps of GLSL structs and blocks. A macro with the old parameters stands in for each constructor.
pub fn with_filler_members(mut text: String, gaps: &Gaps) -> String {
    for (&ty, gaps) in gaps {
        let name = padded_name(ty);
        let unfilled = std::mem::take(&mut text).replace(&format!("{name}("), &format!("New{name}("));
        let mut lines = unfilled.split_inclusive('\n');
        while let Some(line) = lines.next() {
            let is_struct = line == format!("struct {name} {{\n");
            if is_struct {
                text += &constructor(&name, gaps);
            }
            text += line;
            if is_struct || line.contains(&format!(" {name}_block_")) && line.ends_with("{\n") {
                // The last gap comes before the closing brace.
                for ((index, gap), member) in gaps.iter().enumerate().zip(lines.by_ref()) {
                    text.extend((0..gap / 4).map(|word| format!("    uint shaderd_gap{index}_{word};\n")));
                    text += member;
                }
            }
        }
    }
    text
}

fn constructor(name: &str, gaps: &[u32]) -> String {
    let parameters: Vec<_> = (1..gaps.len()).map(|index| format!("m{index}")).collect();
    let arguments = gaps.iter().enumerate().flat_map(|(index, gap)| {
        std::iter::repeat_n("0u", *gap as usize / 4).chain(parameters.get(index).map(String::as_str))
    });
    format!("#define New{name}({}) {name}({})\n", parameters.join(", "), arguments.collect::<Vec<_>>().join(", "))
}
