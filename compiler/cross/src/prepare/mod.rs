//! Rewrites what SPIRV-Cross would refuse or get wrong. A variable keeps its id throughout.

mod hlsl;
mod images;
mod layout;
mod msl;
mod place;
mod temporaries;
mod unwrap;
mod words;
mod wrapping;

pub use unwrap::WRAPPED;

use crate::{
    from_spirv::{Entry, Outline, lower},
    glsl::Flavour,
    names::Renames,
    refusal::Refusal,
};
use layout::{
    Offsets,
    Packing::{Registers, Scalar, Std140, Std430},
    Rules,
};
use shaderd_model::Emit;
use shaderd_spirv::{Editor, Module};
use spirv::{Capability, Op};
use std::borrow::Cow;

pub struct Prepared<'a> {
    /// The module as it came, which has the names for reflection.
    pub source: &'a Outline<'a>,
    pub words: Cow<'a, [u32]>,
    renames: Renames,
}

/// A rewrite, and whether the module needs it. Most need none, and are then not opened for editing.
type Pass = (bool, fn(&mut Editor));

pub fn for_msl<'a>(source: &'a Outline) -> Result<Prepared<'a>, Refusal> {
    let mixes_layouts = source.is_from_wgsl() || msl::copies_from_buffers(source);
    let passes: [Pass; _] = [
        (source.is_from_wgsl(), images::unbound_arrays_of_resources),
        (mixes_layouts, msl::keep_values_apart_from_buffers),
        (mixes_layouts || msl::has_structs_of_one_name(&source.module), msl::name_layouts_apart),
        (source.is_from_wgsl() && source.has(Capability::RayQueryKHR), msl::zero_shader_table_offsets),
        (source.has(Capability::MeshShadingEXT), msl::store_outputs_by_element),
        (source.has_row_major(), msl::name_indices),
        (source.uses(Op::AtomicLoad), msl::show_atomic_loads),
        (wrapping::is_needed(&source.module), wrapping::compute_unsigned),
    ];
    Prepared::new(source, Emit::Msl, &passes)
}

pub fn for_hlsl<'a>(source: &'a Outline) -> Result<Prepared<'a>, Refusal> {
    let rules = Rules { uniform: &[Registers], storage: &[], push_constants: &[Registers], offsets: Offsets::All };
    let passes: [Pass; _] = [
        (source.is_from_wgsl(), images::unmark_depth_textures),
        (hlsl::has_odd_arithmetic(&source.module), hlsl::mend_arithmetic),
        (hlsl::copies_arrays(&source.module), hlsl::mend_copies_of_arrays),
        (source.is_from_wgsl() && source.has_subgroups(), hlsl::number_subgroups),
    ];
    Prepared::new(source, Emit::Hlsl, &passes)?.laid_out(&rules)
}

pub fn for_glsl<'a>(source: &'a Outline, flavour: Flavour) -> Result<Prepared<'a>, Refusal> {
    let is_modern = !flavour.es && flavour.version >= 450;
    let passes: [Pass; _] = [
        (flavour.es && temporaries::has_narrow_results(&source.module), temporaries::keep_high_precision),
        (source.has(Capability::DemoteToHelperInvocation) && !flavour.vulkan, lower::use_plain_discard),
        (source.is_from_wgsl(), images::unmark_depth_textures),
        (source.is_from_wgsl() && source.uses(Op::ImageQuerySizeLod), images::ask_storage_images_for_no_level),
        (
            source.is_from_wgsl() && source.has(Capability::DerivativeControl) && !is_modern,
            images::use_plain_derivatives,
        ),
        (source.is_from_wgsl() && !is_modern, images::drop_checks_of_level_and_sample),
    ];
    let prepared = Prepared::new(source, Emit::Glsl, &passes)?;
    let any = &[Std430, Std140, Scalar];
    let offsets = if !flavour.es && flavour.version >= 440 { Offsets::OfFixedSize } else { Offsets::None };
    match flavour {
        Flavour { vulkan: true, .. } => prepared.laid_out(&Rules {
            uniform: &[Std140, Scalar],
            storage: any,
            push_constants: any,
            offsets: Offsets::All,
        }),
        _ if !flavour.has_blocks() => Ok(prepared),
        _ => prepared.laid_out(&Rules { uniform: &[Std140], storage: &[Std430, Std140], push_constants: &[], offsets }),
    }
}

impl<'a> Prepared<'a> {
    fn new(source: &'a Outline, target: Emit, passes: &[Pass]) -> Result<Self, Refusal> {
        let renames = Renames::needed(source, target);
        let shared: [Pass; _] = [
            (source.is_from_wgsl(), unwrap::unwrap_blocks),
            (temporaries::passes_arrays_by_pointer(&source.module), temporaries::copy_constants_for_callers),
        ];
        let needed: Vec<_> = shared.iter().chain(passes).filter(|(is_needed, _)| *is_needed).collect();
        if renames.is_empty() && needed.is_empty() {
            return Ok(Self { source, words: source.words.into(), renames });
        }
        let mut editor = Editor::open(source.words)?;
        renames.apply(&mut editor);
        needed.into_iter().for_each(|(_, pass)| pass(&mut editor));
        Ok(Self { source, words: editor.finish().into(), renames })
    }

    fn laid_out(self, rules: &Rules) -> Result<Self, Refusal> {
        let misfits = match &self.words {
            Cow::Borrowed(_) => rules.misfits(&self.source.module),
            Cow::Owned(words) => rules.misfits(&Module::parse(words)?),
        };
        if misfits.is_empty() {
            return Ok(self);
        }
        let mut editor = Editor::open(&self.words)?;
        for block in misfits {
            words::declare_as_words(&mut editor, block).ok_or_else(|| {
                Refusal::lacks(format_args!(
                    "the offsets and strides in `{}`; use 32-bit numbers there, or lay it out by std140's rules",
                    self.source.name_of(block).unwrap_or_default()
                ))
            })?;
        }
        Ok(Self { words: editor.finish().into(), ..self })
    }

    pub fn name_of<'b>(&'b self, entry: &'b Entry) -> &'b str {
        self.renames.entry_point(&entry.name)
    }
}
