//! Restores the gaps in structs, which naga's WGSL writer leaves out.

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
