//! naga expects wgpu to give a length to each `binding_array` that has none. Left without, it omits the capability.

use crate::problem::Problem;
use naga::{ArraySize, TypeInner};
use rspirv::spirv::Capability;
use shaderd_spirv::Editor;

pub fn is_needed(module: &naga::Module) -> bool {
    module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::BindingArray { size: ArraySize::Dynamic, .. }))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    editor.require_capability(Capability::RuntimeDescriptorArray);
    editor.require_extension("SPV_EXT_descriptor_indexing");
    Ok(())
}
