//! WGSL as a target. From WGSL it is the linked source, and from SPIR-V it is written by naga.

mod bindings;
mod layout;
mod repairs;
mod uniform_inputs;
mod writer;

pub use writer::write;

use crate::{Translation, Unsupported, mapping::Written, slots::Api};
use bindings::Source;
use naga::{Module, common::wgsl::TypeContext};
use serde_json::{Value, json};
use shaderd_model::{Emit, Options};
use shaderd_wgsl::Standalone;

/// Gives linked WGSL its slots, and describes it.
pub fn place_wgsl(wgsl: &Standalone, options: &Options) -> Result<Translation, Unsupported> {
    let module = &wgsl.module;
    let bindings = bindings::place(module, &wgsl.info, Source::Wgsl, &options.translation)
        .map_err(|refusal| refusal.into_unsupported(Emit::Wgsl))?;
    let name = |global| bindings::name_of(module, &module.global_variables[global]);
    let text = wgsl.text(&bindings.moved.iter().map(|&(global, binding)| (name(global), binding)).collect());
    let mut entry_points = bindings.entry_points;
    entry_points.iter_mut().for_each(|entry| entry.translated_name.clone_from(&entry.name));

    // Host code relies on these too, and the SPIR-V does not show them.
    let mut translation = Translation::from(Written::one(Api::WebGpu, None, text, entry_points));
    let external_textures = wgsl.external_textures().map(Value::from).collect();
    for (field, list) in [("overrides", overrides(module)), ("external_textures", external_textures)] {
        if !list.is_empty() {
            translation.mapping[field] = list.into();
        }
    }
    Ok(translation)
}

fn overrides(module: &Module) -> Vec<Value> {
    // naga makes a nameless one of each size that is computed from overrides.
    let mut named: Vec<_> =
        module.overrides.iter().map(|(_, declared)| declared).filter(|it| it.name.is_some()).collect();
    named.sort_by_key(|declared| &declared.name);
    let describe = |declared: &naga::Override| {
        let ty = module.to_ctx().type_to_string(declared.ty);
        json!({ "name": declared.name, "id": declared.id, "type": ty, "has_default": declared.init.is_some() })
    };
    named.into_iter().map(describe).collect()
}
