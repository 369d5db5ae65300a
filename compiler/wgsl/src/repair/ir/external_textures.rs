//! naga panics when it writes `texture_external` as SPIR-V. It becomes a plain 2D texture, since
//! Vulkan leaves planes and colour conversion to the image view and the sampler.

use super::walk;
use naga::{Expression, ImageClass, ImageDimension, Literal, Module, ScalarKind, Type, TypeInner};

pub fn apply(module: &mut Module) {
    let is_external = |ty: &Type| matches!(ty.inner, TypeInner::Image { class: ImageClass::External, .. });
    let externals: Vec<_> = module.types.iter().filter(|(_, ty)| is_external(ty)).map(|(handle, _)| handle).collect();
    if externals.is_empty() {
        return;
    }
    for &handle in &externals {
        let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
        let inner = TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class };
        // Types are unique, so the name keeps this one apart from a `texture_2d<f32>` of the shader's.
        module.types.replace(handle, Type { name: Some(format!("texture_external_{}", handle.index())), inner });
    }
    module.special_types.external_texture_params = None;
    module.special_types.external_texture_transfer_function = None;

    let globals: Vec<_> = module.global_variables.iter().map(|(_, global)| global.ty).collect();
    for function in walk::functions(module) {
        let parameters: Vec<_> = function.arguments.iter().map(|argument| argument.ty).collect();
        let is_external = |image: &Expression| match *image {
            Expression::GlobalVariable(global) => externals.contains(&globals[global.index()]),
            Expression::FunctionArgument(index) => externals.contains(&parameters[index as usize]),
            _ => false,
        };
        // A load from a plain texture names its level.
        walk::rebuild(function, |mut expression, span, arena| {
            if let Expression::ImageLoad { image, level: level @ None, .. } = &mut expression
                && is_external(&arena[*image])
            {
                *level = Some(arena.append(Expression::Literal(Literal::I32(0)), span));
            }
            arena.append(expression, span)
        });
    }
}
