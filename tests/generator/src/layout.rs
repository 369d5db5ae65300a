//! Where a buffer keeps each leaf, as the specifications of WGSL and GLSL have it.

use crate::types::{F32, Type};

/// WGSL's rules are those of `std430`.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub std140: bool,
    pub row_major: bool,
}

/// In bytes.
pub struct Layout {
    pub align: usize,
    pub size: usize,
    pub offsets: Vec<usize>,
    /// Whether WGSL allows the type in a uniform buffer.
    pub suits_uniforms: bool,
}

impl Rules {
    pub fn layout(self, ty: &Type) -> Layout {
        match ty {
            Type::Vector(scalar, width) => {
                let bytes = scalar.bits as usize / 8;
                let offsets = (0..*width).map(|lane| lane * bytes).collect();
                Layout { align: bytes * width.next_power_of_two(), size: bytes * width, offsets, suits_uniforms: true }
            }
            &Type::Matrix { columns, rows } if self.row_major => {
                let by_rows = self.row_of(&F32.times(columns), rows);
                let offsets = (0..columns * rows).map(|leaf| by_rows.offsets[leaf % rows * columns + leaf / rows]);
                Layout { offsets: offsets.collect(), ..by_rows }
            }
            Type::Matrix { columns, rows } => {
                Layout { suits_uniforms: true, ..self.row_of(&F32.times(*rows), *columns) }
            }
            Type::Array(element, length) => self.row_of(element, *length),
            Type::Struct(declared) => {
                let mut whole = Layout { align: self.rounded(1), size: 0, offsets: Vec::new(), suits_uniforms: true };
                let mut free_for_uniforms = 0;
                for member in &declared.members {
                    let part = self.layout(&member.ty);
                    let align = part.align.max(member.align.unwrap_or(1));
                    let start = whole.size.next_multiple_of(align);
                    let is_nested = matches!(member.ty, Type::Array(..) | Type::Struct(_));
                    let is_aligned = !is_nested || (start.is_multiple_of(16) && member.align.is_none_or(|n| n >= 16));
                    whole.suits_uniforms &= part.suits_uniforms && is_aligned && start >= free_for_uniforms;
                    if is_nested {
                        free_for_uniforms = start + part.size.next_multiple_of(16);
                    }
                    whole.offsets.extend(part.offsets.iter().map(|offset| start + offset));
                    whole.size = start + member.size.unwrap_or(part.size);
                    whole.align = whole.align.max(align);
                }
                Layout { size: whole.size.next_multiple_of(whole.align), ..whole }
            }
        }
    }

    fn row_of(self, element: &Type, length: usize) -> Layout {
        let one = self.layout(element);
        let align = self.rounded(one.align);
        let stride = one.size.next_multiple_of(align);
        let offsets = (0..length).flat_map(|index| one.offsets.iter().map(move |offset| index * stride + offset));
        let suits_uniforms = one.suits_uniforms && stride.is_multiple_of(16);
        Layout { align, size: stride * length, offsets: offsets.collect(), suits_uniforms }
    }

    fn rounded(self, align: usize) -> usize {
        if self.std140 { align.max(16) } else { align }
    }
}
