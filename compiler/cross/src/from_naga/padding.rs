//! Restores the gaps in structs, which naga's WGSL and GLSL writers leave out.

use super::layout::Gaps;
use crate::refusal::Refusal;
use naga::{Handle, Module, StructMember, Type, TypeInner, proc::Layouter};

/// `@size` can only pad after a member, so a gap before the first is a member itself.
pub const LEADING_GAP: &str = "leading_gap";

/// Adds `@size` to each member that is followed by more room than WGSL would leave.
pub fn with_member_sizes(text: &str, module: &Module) -> Result<String, Refusal> {
    let mut layouts = Layouter::default();
    layouts.update(module.to_ctx()).map_err(Refusal::caused_by)?;
    let is_predeclared = |ty| module.special_types.predeclared_types.values().any(|&predeclared| predeclared == ty);
    // naga writes these in order, with one line for each member.
    let mut structs = module.types.iter().filter_map(|(handle, ty)| match &ty.inner {
        TypeInner::Struct { members, .. } if !is_predeclared(handle) => Some((handle, members)),
        _ => None,
    });
    let mut sized = String::with_capacity(text.len());
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        sized += line;
        let Some((ty, members)) = line.strip_prefix("struct ").and_then(|_| structs.next()) else { continue };
        if let Some(StructMember { offset: gap @ 1.., .. }) = members.first() {
            sized += &format!("    @size({gap}) {LEADING_GAP}: u32,\n");
        }
        for ((index, member), line) in members.iter().enumerate().zip(lines.by_ref()) {
            let (next, alignment) = match members.get(index + 1) {
                Some(next) => (next.offset, layouts[next.ty].alignment),
                None => (room_for(module, ty), layouts[ty].alignment),
            };
            let is_padded = next > alignment.round_up(member.offset + room_for(module, member.ty));
            if is_padded && !module.types[member.ty].inner.is_dynamically_sized(&module.types) {
                sized += &format!("    @size({}) {}", next - member.offset, line.trim_start());
            } else {
                sized += line;
            }
        }
    }
    Ok(sized)
}

/// An array's stride is its element's size in WGSL, so a struct grows to the stride of its arrays.
fn room_for(module: &Module, ty: Handle<Type>) -> u32 {
    let inner = &module.types[ty].inner;
    let strides = module.types.iter().filter_map(|(_, array)| match (&array.inner, inner) {
        (&TypeInner::Array { base, stride, .. }, TypeInner::Struct { .. }) if base == ty => Some(stride),
        _ => None,
    });
    strides.fold(inner.size(module.to_ctx()), u32::max)
}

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
