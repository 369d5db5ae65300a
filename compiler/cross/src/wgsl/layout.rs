//! Keeps a buffer's members where they lie. naga's WGSL writer leaves out the gaps, and says nothing.

use super::bindings::name_of;
use crate::refusal::Refusal;
use naga::{AddressSpace, Handle, Module, StructMember, Type, TypeInner, proc::Layouter};

/// `@size` can only pad after a member, so a gap before the first is a member itself.
const LEADING_GAP: &str = "leading_gap";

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

/// Whether the buffers of `written` are laid out as those of `source`, which it was written from.
pub fn check_same(source: &Module, written: &Module) -> Result<(), Refusal> {
    fn shared(module: &Module) -> Vec<&naga::GlobalVariable> {
        let mut globals: Vec<_> = module.global_variables.iter().map(|(_, global)| global).collect();
        globals.retain(|global| global.binding.is_some() || global.space == AddressSpace::Immediate);
        globals.sort_by_key(|global| global.binding);
        globals
    }
    let mut pairs = shared(source).into_iter().zip(shared(written));
    let differing = pairs.find(|(before, after)| placement(source, before.ty) != placement(written, after.ty));
    let Some((moved, _)) = differing else { return Ok(()) };
    Err(Refusal::lacks(format_args!("the offsets and strides in `{}`", name_of(source, moved))))
}

/// Every offset and stride in a type.
fn placement(module: &Module, ty: Handle<Type>) -> Vec<u32> {
    let then = |first, inner| std::iter::once(first).chain(placement(module, inner));
    match module.types[ty].inner {
        TypeInner::Array { base, stride, .. } => then(stride, base).collect(),
        TypeInner::BindingArray { base, .. } => placement(module, base),
        TypeInner::Struct { ref members, .. } => {
            let members = members.iter().filter(|member| member.name.as_deref() != Some(LEADING_GAP));
            members.flat_map(|member| then(member.offset, member.ty)).collect()
        }
        _ => Vec::new(),
    }
}
