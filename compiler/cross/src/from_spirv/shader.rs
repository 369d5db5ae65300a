//! One entry point opened in SPIRV-Cross, with the resources that it uses.

use super::outline::{Entry, Outline};
use crate::{
    prepare::Prepared,
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::Placed,
};
use shaderd_model::SlotKey;
use spirv::{Decoration, Dim};
use spirv_cross2::{
    Compiler, Module,
    compile::CompilableTarget,
    handle::{Handle, TypeId, VariableId},
    reflect::{self, ResourceType, ShaderResources},
};

/// Further views of a binding get bindings from here on, since SPIRV-Cross keeps one slot for each.
const FURTHER_VIEWS: u32 = 1_000_000;

pub struct Variable {
    pub id: Handle<VariableId>,
    pub base_type: Handle<TypeId>,
    pub resource: Resource,
}

pub struct Shader<T> {
    pub compiler: Compiler<T>,
    pub variables: Vec<Variable>,
    used: ShaderResources,
}

impl<T: CompilableTarget> Shader<T> {
    pub fn open(prepared: &Prepared, entry: &Entry) -> Result<Self, Refusal> {
        let mut compiler = Compiler::<T>::new(Module::from_words(&prepared.words))?;
        compiler.set_entry_point(prepared.name_of(entry), entry.model)?;
        let used = compiler.shader_resources_for_active_variables(compiler.active_interface_variables()?)?;
        let mut shader = Self { compiler, variables: Vec::new(), used };
        for (group, kind) in [
            (ResourceType::UniformBuffer, Kind::UniformBuffer),
            (ResourceType::StorageBuffer, Kind::StorageBuffer),
            (ResourceType::AccelerationStructure, Kind::AccelerationStructure),
            (ResourceType::SampledImage, Kind::CombinedSampler),
            (ResourceType::SeparateImage, Kind::Texture),
            (ResourceType::SubpassInput, Kind::Texture),
            (ResourceType::StorageImage, Kind::StorageImage),
            (ResourceType::SeparateSamplers, Kind::Sampler),
            (ResourceType::PushConstant, Kind::PushConstants),
        ] {
            for found in shader.used(group)? {
                let resource = shader.describe(prepared.source, &found, kind)?;
                shader.variables.push(Variable { id: found.id, base_type: found.base_type_id, resource });
            }
        }
        Ok(shader)
    }

    pub fn used(&self, group: ResourceType) -> Result<Vec<reflect::Resource<'static>>, Refusal> {
        Ok(self.used.resources_for_type(group)?.collect())
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource> {
        self.variables.iter().map(|variable| variable.resource.clone())
    }

    /// The set and binding by which SPIRV-Cross looks up the slots of each variable. `None` for push constants.
    pub fn bindings(&mut self, placed: &[Placed]) -> Result<Vec<Option<(u32, u32)>>, Refusal> {
        let mut bindings = Vec::new();
        for (variable, own) in self.variables.iter().zip(placed) {
            let mut binding = own.resource.set_and_binding();
            if let Some((_, binding)) = binding.as_mut().filter(|_| own.is_further_view) {
                let first_to_share = placed.iter().position(|other| other.slots == own.slots).unwrap_or_default();
                *binding = FURTHER_VIEWS + first_to_share as u32;
                self.compiler.set_decoration(variable.id, Decoration::Binding, Some(*binding))?;
            }
            bindings.push(binding);
        }
        Ok(bindings)
    }

    /// Leaves unused resources out of the text, so that they need no slot.
    pub fn hide_unused(&mut self) -> Result<(), Refusal> {
        let used = self.compiler.active_interface_variables()?;
        Ok(self.compiler.set_enabled_interface_variables(used)?)
    }

    /// Refuses what only OpenGL can bind.
    pub fn refuse_unbound_uniforms(&self) -> Result<(), Refusal> {
        let features = [
            (ResourceType::GlPlainUniform, "uniforms outside a block"),
            (ResourceType::AtomicCounter, "atomic counters"),
        ];
        for (group, feature) in features {
            if let Some(found) = self.used(group)?.first() {
                return Err(Refusal::lacks(format_args!("{feature}, such as `{}`", found.name)));
            }
        }
        Ok(())
    }

    pub fn literal(&self, id: Handle<VariableId>, decoration: Decoration) -> Result<Option<u32>, Refusal> {
        Ok(self.compiler.decoration(id, decoration)?.and_then(|value| value.as_literal()))
    }

    fn describe(&self, source: &Outline, found: &reflect::Resource, kind: Kind) -> Result<Resource, Refusal> {
        let set = self.literal(found.id, Decoration::DescriptorSet)?.unwrap_or(0);
        let binding = self.literal(found.id, Decoration::Binding)?.unwrap_or(0);
        let name = match source.name_of(found.id.id()) {
            Some(name) => name,
            None if kind == Kind::PushConstants => "push_constants".to_owned(),
            None => format!("set{set}_binding{binding}"),
        };
        let kind = match kind {
            Kind::PushConstants => return Ok(Resource::push_constants(&name)),
            Kind::StorageBuffer if self.is_read_only(found.id)? => Kind::ReadOnlyStorageBuffer,
            // A `samplerBuffer` has no sampler.
            Kind::CombinedSampler if source.image_shape(found.id.id()) == Some((Dim::DimBuffer, false)) => {
                Kind::Texture
            }
            other => other,
        };
        Ok(Resource {
            name,
            key: SlotKey::Binding { set, binding },
            kind,
            count: source.element(found.id.id()).map_or(Count::One, |(_, count)| count),
        })
    }

    fn is_read_only(&self, buffer: Handle<VariableId>) -> Result<bool, Refusal> {
        Ok(self.compiler.buffer_block_decorations(buffer)?.is_some_and(|all| all.contains(&Decoration::NonWritable)))
    }
}
