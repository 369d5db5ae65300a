//! The few facts about a module that decide whether and how to translate it.
//!
//! They are read from the words, because spirv-cross2 stops at a capability newer than it is.

use crate::{refusal::Refusal, resource::Count};
use shaderd_model::Stage;
use shaderd_spirv::{instructions, text};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionModel, Op};
use std::collections::{HashMap, HashSet};

pub struct Entry {
    pub name: String,
    pub model: ExecutionModel,
    pub stage: Stage,
}

pub struct Outline<'a> {
    pub words: &'a [u32],
    pub entries: Vec<Entry>,
    capabilities: Vec<Capability>,
    /// For array types, and pointers to them.
    counts: HashMap<u32, Count>,
    texel_buffers: HashSet<u32>,
}

impl<'a> Outline<'a> {
    pub fn of(words: &'a [u32]) -> Result<Self, Refusal> {
        let mut outline = Self {
            words,
            entries: Vec::new(),
            capabilities: Vec::new(),
            counts: HashMap::new(),
            texel_buffers: HashSet::new(),
        };
        let mut constants = HashMap::new();
        for instruction in instructions(words) {
            match (instruction.op(), instruction.operands) {
                (Some(Op::Capability), &[number]) => outline.capabilities.extend(Capability::from_u32(number)),
                (Some(Op::EntryPoint), &[model, _, ref name @ ..]) => outline.entries.push(Entry::new(model, name)?),
                (Some(Op::Constant | Op::SpecConstant), &[_, id, value, ..]) => drop(constants.insert(id, value)),
                (Some(Op::TypeRuntimeArray), &[id, _]) => drop(outline.counts.insert(id, Count::Unbounded)),
                (Some(Op::TypeArray), &[id, element, length]) => {
                    // A computed length is not known here, so it claims only its first slot.
                    let length = constants.get(&length).copied().unwrap_or(1);
                    let inner = if let Count::Array(inner) = outline.count(element) { inner } else { 1 };
                    outline.counts.insert(id, Count::Array(length.saturating_mul(inner)));
                }
                (Some(Op::TypePointer), &[id, _, pointee]) => drop(outline.counts.insert(id, outline.count(pointee))),
                (Some(Op::TypeImage), &[id, _, dim, ..]) if dim == Dim::DimBuffer as u32 => {
                    outline.texel_buffers.insert(id);
                }
                (Some(Op::TypeSampledImage), &[id, image]) if outline.is_texel_buffer(image) => {
                    outline.texel_buffers.insert(id);
                }
                (Some(Op::Function), _) => break,
                _ => {}
            }
        }
        if outline.entries.is_empty() {
            return Err(Refusal::feature("the shader has no entry point"));
        }
        Ok(outline)
    }

    pub fn count(&self, type_id: u32) -> Count {
        self.counts.get(&type_id).copied().unwrap_or(Count::One)
    }

    pub fn is_texel_buffer(&self, type_id: u32) -> bool {
        self.texel_buffers.contains(&type_id)
    }

    pub fn uses(&self, op: Op) -> bool {
        instructions(self.words).any(|found| found.is(op))
    }

    pub fn extension_capabilities(&self) -> impl Iterator<Item = Capability> {
        const FIRST_FROM_AN_EXTENSION: u32 = 4096;
        self.capabilities.iter().copied().filter(|&capability| capability as u32 >= FIRST_FROM_AN_EXTENSION)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Refuses the first of these features that the module uses and that came after `version`.
    pub fn refuse(&self, features: &[(Capability, &str, u16)], version: u16) -> Result<(), Refusal> {
        let found = features.iter().find(|&&(capability, _, since)| version < since && self.has(capability));
        found.map_or(Ok(()), |(_, feature, _)| Err(Refusal::lacks(feature)))
    }

    pub fn refuse_stages(&self, is_lacking: impl Fn(Stage) -> bool) -> Result<(), Refusal> {
        let Some(entry) = self.entries.iter().find(|entry| is_lacking(entry.stage)) else { return Ok(()) };
        Err(Refusal::lacks(match entry.stage {
            Stage::TessControl | Stage::TessEvaluation => "tessellation shaders".to_owned(),
            stage if is_ray_tracing(stage) => format!("ray tracing shaders ({stage})"),
            stage => format!("{stage} shaders"),
        }))
    }

    /// Direct3D and WebGPU draw every point one pixel wide, so only a size of 1 survives there.
    /// Returns the pointers to the size.
    pub fn refuse_large_points(&self) -> Result<HashSet<u32>, Refusal> {
        const POINT_SIZE: [u32; 2] = [Decoration::BuiltIn as u32, BuiltIn::PointSize as u32];
        let mut constants = HashMap::new();
        // Types and pointers that lead to the block with the point size, and its index there.
        let mut blocks = HashMap::new();
        let mut sizes = HashSet::new();
        for instruction in instructions(self.words) {
            match (instruction.op(), instruction.operands) {
                (Some(Op::Decorate), &[id, ref rest @ ..]) if rest == POINT_SIZE => drop(sizes.insert(id)),
                (Some(Op::MemberDecorate), &[id, member, ref rest @ ..]) if rest == POINT_SIZE => {
                    blocks.insert(id, member);
                }
                (Some(Op::Constant), &[_, id, value]) => drop(constants.insert(id, value)),
                (Some(Op::TypeArray), &[id, of, _])
                | (Some(Op::TypePointer), &[id, _, of])
                | (Some(Op::Variable), &[of, id, ..]) => blocks.extend(blocks.get(&of).map(|&member| (id, member))),
                (Some(Op::AccessChain), &[_, id, base, .., last])
                    if blocks.get(&base).is_some_and(|member| constants.get(&last) == Some(member))
                        && !self.indexes_into_member(instruction.operands) =>
                {
                    sizes.insert(id);
                }
                (Some(Op::Store), &[pointer, value, ..])
                    if sizes.contains(&pointer) && constants.get(&value) != Some(&1f32.to_bits()) =>
                {
                    return Err(Refusal::lacks("a gl_PointSize other than 1"));
                }
                _ => {}
            }
        }
        Ok(sizes)
    }

    /// Whether an access chain into the built-in block goes on past the member, as `gl_Position.y` does.
    fn indexes_into_member(&self, operands: &[u32]) -> bool {
        let is_arrayed = self.entries.iter().any(|entry| entry.stage == Stage::Mesh);
        operands.len() > 4 + usize::from(is_arrayed)
    }
}

pub fn is_ray_tracing(stage: Stage) -> bool {
    (Stage::RayGeneration..=Stage::Callable).contains(&stage)
}

impl Entry {
    fn new(model: u32, name: &[u32]) -> Result<Self, Refusal> {
        let known = ExecutionModel::from_u32(model).zip(Stage::from_execution_model(model));
        let (model, stage) = known.ok_or_else(|| Refusal::lacks("this shader's stage"))?;
        Ok(Self { name: text(name), model, stage })
    }
}
