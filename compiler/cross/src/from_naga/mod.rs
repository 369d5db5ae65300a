//! From naga's IR, through its back ends.

mod clip_space;
mod glsl;
mod glsl_arithmetic;
mod hlsl;
mod layout;
mod msl;
mod padding;
mod program;

use crate::{glsl::choose_flavour, mapping::Written, refusal::Refusal, versions};
use naga::{
    Module,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use shaderd_model::{Emit, GlslDialect, TranslationOptions};

pub fn translate(
    module: &Module,
    _: &ModuleInfo,
    target: Emit,
    options: &TranslationOptions,
) -> Result<Written, Refusal> {
    if module.entry_points.is_empty() {
        return Err(Refusal::feature("the shader has no entry point"));
    }
    let remap_depth = options.remap_depth
        && (target == Emit::Essl || target == Emit::Glsl && options.glsl_dialect != Some(GlslDialect::Vulkan));
    let module = clip_space::adjusted(module, options.flip_y, remap_depth)?;
    match target {
        Emit::Msl => versions::choose(options.msl_version, |version| msl::write(&module, version, options)),
        Emit::Hlsl => versions::choose(options.hlsl_version, |version| hlsl::write(&module, version, options)),
        _ => choose_flavour(target, options.glsl_dialect, options, |flavour| glsl::write(&module, flavour, options)),
    }
}

/// The types and uses in a module that need not be valid yet.
pub fn analyse(module: &Module) -> Result<ModuleInfo, Refusal> {
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(module);
    info.map_err(|error| Refusal::caused_by(error.into_inner()))
}
