//! Where a buffer's members lie. naga's GLSL and WGSL writers leave placement to the language's own
//! rules, and say nothing where those differ from the source's.

use super::program::name_of;
use crate::refusal::Refusal;
use naga::{AddressSpace, Handle, Module, Type, TypeInner, VectorSize};
use std::collections::BTreeMap;

/// A gap takes one member for every four bytes, because std140 would stretch an array.
const LONGEST_GAP: u32 = 4096;

/// For a struct, the bytes to add before each member and after the last.
pub type Gaps = BTreeMap<Handle<Type>, Vec<u32>>;

/// The padding with which std140 or std430 puts every member of every buffer where WGSL does.
pub fn glsl_gaps(module: &Module) -> Result<Gaps, Refusal> {
    let mut gaps = Gaps::new();
    for (_, global) in module.global_variables.iter() {
        let least_alignment = match global.space {
            AddressSpace::Uniform => 16,
            AddressSpace::Storage { .. } => 1,
            _ => continue,
        };
        glsl_alignment_and_size(module, global.ty, least_alignment, &mut gaps).ok_or_else(|| moved(module, global))?;
    }
    gaps.retain(|_, gaps| gaps.iter().any(|&gap| gap > 0));
    Ok(gaps)
}

/// `None` where no padding helps. `least` is the least alignment of an array, matrix or struct.
fn glsl_alignment_and_size(module: &Module, ty: Handle<Type>, least: u32, all_gaps: &mut Gaps) -> Option<(u32, u32)> {
    let inner = &module.types[ty].inner;
    let vector_alignment = |size, width: u8| u32::from(width) * if size == VectorSize::Bi { 2 } else { 4 };
    let size = inner.size(module.to_ctx());
    match *inner {
        TypeInner::Vector { size: length, scalar } => Some((vector_alignment(length, scalar.width), size)),
        TypeInner::Matrix { rows, scalar, .. } => {
            let column = vector_alignment(rows, scalar.width);
            (column >= least).then_some((column, size))
        }
        TypeInner::Array { base, stride, .. } => {
            let (alignment, element) = glsl_alignment_and_size(module, base, least, all_gaps)?;
            let alignment = alignment.max(least);
            (element.next_multiple_of(alignment) == stride).then_some((alignment, size))
        }
        TypeInner::Struct { ref members, span } => {
            let (mut widest, mut end, mut gaps) = (least, 0u32, Vec::new());
            for member in members {
                let (alignment, size) = glsl_alignment_and_size(module, member.ty, least, all_gaps)?;
                let gap = member.offset.checked_sub(end).filter(|_| member.offset % alignment == 0)?;
                gaps.push(if gap < alignment { 0 } else { gap });
                (widest, end) = (widest.max(alignment), member.offset + size);
            }
            let is_short = end.next_multiple_of(widest) < span && !inner.is_dynamically_sized(&module.types);
            gaps.push(if is_short { span - end } else { 0 });
            let can_fill = gaps.iter().all(|&gap| gap % 4 == 0 && gap <= LONGEST_GAP);
            // One declaration serves both std140 and std430.
            let agrees = *all_gaps.entry(ty).or_insert_with(|| gaps.clone()) == gaps;
            (can_fill && agrees).then_some((widest, end.max(span).next_multiple_of(widest)))
        }
        _ => Some((size.max(1), size)),
    }
}

fn moved(module: &Module, global: &naga::GlobalVariable) -> Refusal {
    let name = name_of(module, global);
    Refusal::lacks(format_args!("the offsets and strides in `{name}`"))
}
