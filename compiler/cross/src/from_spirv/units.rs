//! OpenGL has no separate samplers: a texture unit holds one texture and one sampler.

use super::shader::{Shader, Variable};
use crate::{refusal::Refusal, resource::Kind};
use spirv_cross2::targets::Glsl;

/// Replaces each separate texture with one variable for each sampler that it meets.
/// Returns, for each variable, the set and binding of its sampler.
pub fn combine_samplers(shader: &mut Shader<Glsl>) -> Result<Vec<Option<(u32, u32)>>, Refusal> {
    let stand_in = shader.compiler.create_dummy_sampler_for_combined_images()?;
    shader.compiler.build_combined_image_samplers(stand_in)?;
    let separate = std::mem::take(&mut shader.variables);
    let find = |id| separate.iter().find(|variable| variable.id == id);
    let mut pairs: Vec<_> = shader.compiler.combined_image_samplers()?.collect();
    // A texture's own unit goes to its lowest sampler; the stand-in for texel fetches comes last.
    pairs.sort_by_key(|pair| find(pair.sampler_id).map_or((1, None), |sampler| (0, Some(sampler.resource.key))));

    let mut samplers = Vec::new();
    for pair in &pairs {
        let Some(texture) = find(pair.image_id) else { continue };
        let sampler = find(pair.sampler_id);
        let name_of = |variable: &Variable| shader.compiler.name(variable.id).map(|name| name.map(|it| it.to_string()));
        let sampler_name = sampler.map(name_of).transpose()?.flatten();
        let name = format!("{}_{}", name_of(texture)?.unwrap_or_default(), sampler_name.as_deref().unwrap_or("texels"));
        shader.compiler.set_name(pair.combined_id, name)?;
        shader.variables.push(Variable { id: pair.combined_id, resource: texture.resource.clone(), ..*texture });
        samplers.push(sampler.and_then(|sampler| sampler.resource.set_and_binding()));
    }
    let is_replaced = |variable: &Variable| {
        variable.resource.kind == Kind::Sampler || pairs.iter().any(|pair| pair.image_id == variable.id)
    };
    shader.variables.extend(separate.into_iter().filter(|variable| !is_replaced(variable)));
    samplers.resize(shader.variables.len(), None);
    Ok(samplers)
}
