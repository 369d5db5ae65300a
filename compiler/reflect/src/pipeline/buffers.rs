//! Compares two views of one buffer.
//!
//! Either may leave members out, or group them into other structs and arrays, as WGSL's and GLSL's
//! compilers do. But where both have a number, a vector or a matrix, it must be the same one.

use crate::{Struct, Type};

/// Steps spent on one view. What lies beyond is taken to agree.
const MAX_STEPS: usize = 1 << 14;
/// Elements looked at in one array, so that members after a long one are still reached.
const MAX_ELEMENTS: u64 = 16;

/// A scalar, vector, matrix or pointer.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub offset: u64,
    /// The nearest member that holds it.
    pub member: &'a str,
    pub ty: &'a Type,
}

/// The first two values that share bytes and disagree about them.
pub(super) fn clash<'a>(blocks: [&'a Type; 2], structs: [&'a [Struct]; 2]) -> Option<[Value<'a>; 2]> {
    let [mut ours, mut theirs] = [0, 1].map(|side| values(blocks[side], structs[side]).into_iter().peekable());
    while let (Some(&a), Some(&b)) = (ours.peek(), theirs.peek()) {
        let overlap = a.offset < b.end() && b.offset < a.end();
        if overlap && !a.covers(b) && !b.covers(a) {
            return Some([a, b]);
        }
        if a.end() <= b.end() {
            ours.next()
        } else {
            theirs.next()
        };
    }
    None
}

/// Sorted by offset.
fn values<'a>(block: &'a Type, structs: &'a [Struct]) -> Vec<Value<'a>> {
    let mut values = Vec::new();
    let mut pending = vec![Value { offset: 0, member: "", ty: block }];
    let mut steps = 0;
    while let Some(outer) = pending.pop().filter(|_| steps < MAX_STEPS) {
        let at = |offset: u64| outer.offset.saturating_add(offset);
        let waiting = pending.len();
        match outer.ty {
            Type::Struct { index } => {
                let members = structs.get(*index).into_iter().flat_map(|each| each.members.iter().rev());
                pending.extend(members.filter_map(|member| {
                    Some(Value { offset: at(member.offset?.into()), member: &member.name, ty: &member.ty })
                }));
            }
            Type::Array { element, length, stride: Some(stride), .. } => {
                let indices = (0..length.unwrap_or(MAX_ELEMENTS).min(MAX_ELEMENTS)).rev();
                pending.extend(indices.map(|index| Value {
                    offset: at(index * u64::from(*stride)),
                    ty: element,
                    ..outer
                }));
            }
            _ => values.push(outer),
        }
        steps += pending.len() - waiting;
    }
    values.sort_by_key(|value| value.offset);
    values
}

impl Value<'_> {
    fn end(self) -> u64 {
        self.offset.saturating_add(self.ty.own_size().unwrap_or(0))
    }

    /// Whether `part` is this value, or a piece of it that a shader may declare on its own.
    fn covers(self, part: Self) -> bool {
        let Some(distance) = part.offset.checked_sub(self.offset) else { return false };
        match (self.ty, part.ty) {
            // naga declares the columns of such a matrix one by one.
            (
                &Type::Matrix { scalar, rows: 2, stride: Some(stride), row_major: false, .. },
                &Type::Vector { scalar: other, components: 2 },
            ) => scalar == other && distance.is_multiple_of(stride.into()),
            (Type::Vector { scalar, .. }, Type::Vector { scalar: other, .. } | Type::Scalar { scalar: other }) => {
                scalar == other && part.end() <= self.end()
            }
            (Type::Pointer { .. }, _) => distance == 0 && part.end() == self.end(),
            (ours, theirs) => distance == 0 && ours == theirs,
        }
    }
}
