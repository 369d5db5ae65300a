//! A module's interface as plain data. `docs/reflection.md` describes its JSON.

use crate::{Qualifiers, Specialization, Struct, Type};
use serde::{Deserialize, Serialize};
use shaderd_model::Stage;
use std::{collections::BTreeMap, fmt};

/// Rises when a field is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reflection {
    pub version: u32,
    #[serde(with = "hex")]
    pub interface_hash: [u8; 32],
    pub spirv_version: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    /// Sorted by stage, then name.
    pub entry_points: Vec<EntryPoint>,
    /// Sorted by set, then binding. Variables that alias one binding each have an entry.
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<Block>,
    /// Ray payloads, hit attributes, shader records, task payloads and the like.
    pub stage_data: Vec<Block>,
    /// Sorted by id.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// What [`Type::Struct`] indexes.
    pub structs: Vec<Struct>,
    /// Where each translation to another language put the bindings, by language.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub targets: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: String,
    /// `None` for an execution model that is no Vulkan shader stage.
    pub stage: Option<Stage>,
    pub execution_model: String,
    /// As in assembly and sorted, without those that give the workgroup size.
    pub execution_modes: Vec<String>,
    /// With every specialisation constant at its default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[Option<u64>; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size_specialization: Option<[Option<Specialization>; 3]>,
    pub inputs: Vec<StageVariable>,
    pub outputs: Vec<StageVariable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageVariable {
    pub name: String,
    #[serde(flatten)]
    pub qualifiers: Qualifiers,
    pub used: bool,
    #[serde(rename = "type")]
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    /// Whether it is or holds a comparison sampler. A separate sampler is one if the code compares depths with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub comparison: bool,
    /// How many descriptors. `None` for an array whose length is known only at run time.
    pub count: Option<u64>,
    pub access: Access,
    /// Of one buffer, as [`Struct::size`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(flatten)]
    pub qualifiers: Qualifiers,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// Memory that is shared with the host or another stage without a descriptor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    pub storage_class: String,
    /// Where the first member starts.
    pub offset: Option<u32>,
    /// Counted from zero, not from `offset`.
    pub size: Option<u64>,
    #[serde(flatten)]
    pub qualifiers: Qualifiers,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(rename = "type")]
    pub ty: Type,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub used: bool,
    /// Indices of the entry points whose code reaches the variable.
    pub used_by: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub name: String,
    pub id: u32,
    /// A boolean or a number. Where JSON has no number for it, its bits in hexadecimal.
    pub default: serde_json::Value,
    /// False when the optimiser removed it.
    pub used: bool,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// As `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    /// A tensor, a kind newer than rspirv, or one of OpenGL's atomic counters and plain uniforms.
    Other,
}

/// What the declaration allows, whatever the code does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    None,
    Read,
    Write,
    ReadWrite,
}

/// Where an input or output sits. Built-ins sort last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot<'a> {
    pub builtin: Option<&'a str>,
    location: Option<u32>,
    component: Option<u32>,
    index: Option<u32>,
}

impl StageVariable {
    /// A block that has no place of its own, such as `gl_PerVertex`, sits where its first member does.
    pub(crate) fn slot<'a>(&'a self, structs: &'a [Struct]) -> Slot<'a> {
        let own = &self.qualifiers;
        let first = self.ty.struct_index().and_then(|index| structs.get(index)?.members.first());
        let placed = first.filter(|_| own.location.is_none() && own.builtin.is_none()).map_or(own, |m| &m.qualifiers);
        let Qualifiers { location, component, index, .. } = *placed;
        Slot { builtin: placed.builtin.as_deref(), location, component, index }
    }
}

impl Usage {
    pub(crate) fn by(used_by: Vec<usize>) -> Self {
        Self { used: !used_by.is_empty(), used_by }
    }
}

impl fmt::Display for DescriptorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined image sampler",
            Self::SampledImage => "sampled image",
            Self::StorageImage => "storage image",
            Self::UniformTexelBuffer => "uniform texel buffer",
            Self::StorageTexelBuffer => "storage texel buffer",
            Self::UniformBuffer => "uniform buffer",
            Self::StorageBuffer => "storage buffer",
            Self::InputAttachment => "input attachment",
            Self::AccelerationStructure => "acceleration structure",
            Self::Other => "other resource",
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Read => "read",
            Self::Write => "write",
            Self::ReadWrite => "read-write",
        })
    }
}
