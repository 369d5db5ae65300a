//! The few facts about a module that decide whether and how to translate it.
//!
//! They are read from the words, because spirv-cross2 stops at a capability newer than it is.

use crate::{Culprit, refusal::Refusal, resource::Count};
use shaderd_model::Stage;
use shaderd_spirv::{EntryPoint, Instruction, Module, Variable, instructions};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionModel, Op, Word};
use std::collections::{HashMap, HashSet};

pub struct Entry {
    pub name: String,
    pub model: ExecutionModel,
    pub stage: Stage,
}

pub struct Outline<'a> {
    pub words: &'a [u32],
    pub module: Module<'a>,
    pub entries: Vec<Entry>,
}

impl<'a> Outline<'a> {
    pub fn of(words: &'a [u32]) -> Result<Self, Refusal> {
        let module = Module::parse(words)?;
        let entries: Vec<_> = module.entry_points.iter().map(Entry::new).collect::<Result<_, _>>()?;
        if entries.is_empty() {
            return Err(Refusal::feature("the shader has no entry point").blaming(Culprit::WholeShader));
        }
        Ok(Self { words, module, entries })
    }

    pub fn is_from_wgsl(&self) -> bool {
        shaderd_spirv::is_from_naga(self.words)
    }

    /// A variable's type without the arrays around it, and their length in all.
    pub fn element(&self, variable: Word) -> Option<(Instruction<'a>, Count)> {
        let declaration = |id: Option<&u32>| self.module.declaration(*id?);
        let pointer = declaration(self.module.declaration(variable)?.operands.first())?;
        let (mut ty, mut count) = (declaration(pointer.operands.get(2))?, Count::One);
        loop {
            count = match (ty.op(), count) {
                (Some(Op::TypeRuntimeArray), _) | (Some(Op::TypeArray), Count::Unbounded) => Count::Unbounded,
                (Some(Op::TypeArray), _) => {
                    // A computed length is not known here, so it claims only its first slot.
                    let length =
                        declaration(ty.operands.get(2)).filter(|it| it.is(Op::Constant) || it.is(Op::SpecConstant));
                    let outer = if let Count::Array(outer) = count { outer } else { 1 };
                    Count::Array(length.map_or(1, |length| length.operands[2]).saturating_mul(outer))
                }
                _ => return Some((ty, count)),
            };
            ty = declaration(ty.operands.get(1))?;
        }
    }

    /// A block without a name goes by its type's, and the optimiser may have stripped both.
    pub fn name_of(&self, variable: Word) -> Option<String> {
        let ids = [variable].into_iter().chain(self.element(variable).and_then(|(ty, _)| ty.result()));
        ids.map(|id| self.module.name(id, None)).find(|name| !name.is_empty())
    }

    /// The dimension of a texture or image variable, and whether it has layers.
    pub fn image_shape(&self, variable: Word) -> Option<(Dim, bool)> {
        let (mut ty, _) = self.element(variable)?;
        if ty.is(Op::TypeSampledImage) {
            ty = self.module.declaration(*ty.operands.get(1)?)?;
        }
        let [_, _, dim, _, arrayed] = ty.leading().ok().filter(|_| ty.is(Op::TypeImage))?;
        Some((Dim::from_u32(dim)?, arrayed == 1))
    }

    /// Those of a block's members, or of the members of the one struct that naga has wrapped in it.
    pub fn member_names(&self, block: Variable) -> Vec<String> {
        let names = |ty: Instruction| {
            (0..ty.operands.len() as u32 - 1)
                .map(|member| self.module.name(ty.operands[0], Some(member)))
                .collect::<Vec<_>>()
        };
        let Some((ty, _)) = self.element(block.id).filter(|(ty, _)| ty.is(Op::TypeStruct)) else { return Vec::new() };
        match ty.operands.get(1).and_then(|&first| self.module.declaration(first)) {
            Some(inner) if names(ty) == [""] && inner.is(Op::TypeStruct) => names(inner),
            Some(_) if names(ty) == [""] => vec![crate::prepare::WRAPPED.to_owned()],
            _ => names(ty),
        }
    }

    pub fn uses(&self, op: Op) -> bool {
        instructions(self.words).any(|found| found.is(op))
    }

    pub fn extension_capabilities(&self) -> impl Iterator<Item = Capability> {
        const FIRST_FROM_AN_EXTENSION: u32 = 4096;
        self.module
            .capabilities
            .iter()
            .copied()
            .filter(|&number| number >= FIRST_FROM_AN_EXTENSION)
            .filter_map(Capability::from_u32)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.module.capabilities.contains(&(capability as u32))
    }

    pub fn has_row_major(&self) -> bool {
        let structs = self.module.declarations.iter().filter(|declared| declared.instruction.is(Op::TypeStruct));
        let mut annotations = structs.filter_map(|declared| declared.id).flat_map(|id| self.module.all_annotations(id));
        annotations.any(|annotation| annotation.decoration() == Some(Decoration::RowMajor))
    }

    pub fn has_subgroups(&self) -> bool {
        let of_subgroups = Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32;
        self.module.capabilities.iter().any(|capability| of_subgroups.contains(capability))
    }

    /// Refuses the first of these features that the module uses and that came after `version`.
    pub fn refuse(&self, features: &[(Capability, &str, u16)], version: u16) -> Result<(), Refusal> {
        let found = features.iter().find(|&&(capability, _, since)| version < since && self.has(capability));
        found.map_or(Ok(()), |&(capability, feature, _)| {
            Err(Refusal::lacks(feature).blaming(Culprit::Capability(capability)))
        })
    }

    pub fn refuse_stages(&self, is_lacking: impl Fn(Stage) -> bool) -> Result<(), Refusal> {
        let Some(entry) = self.entries.iter().find(|entry| is_lacking(entry.stage)) else { return Ok(()) };
        Err(Refusal::lacks(match entry.stage {
            Stage::TessControl | Stage::TessEvaluation => "tessellation shaders".to_owned(),
            stage if is_ray_tracing(stage) => format!("ray tracing shaders ({stage})"),
            stage => format!("{stage} shaders"),
        })
        .blaming(Culprit::WholeShader))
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
    fn new(&EntryPoint { model, ref name, .. }: &EntryPoint) -> Result<Self, Refusal> {
        let known = ExecutionModel::from_u32(model).zip(Stage::from_execution_model(model));
        let (model, stage) = known.ok_or_else(|| Refusal::lacks("this shader's stage"))?;
        Ok(Self { name: name.clone(), model, stage })
    }
}
