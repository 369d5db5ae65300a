//! naga's SPIR-V writer, with every option chosen here: its defaults flip Y, check no bounds, and
//! differ between debug and release builds.

use crate::{
    problem::Problem,
    repair::ir::{binding_arrays, walk},
};
use naga::{
    FastHashSet, Handle, Scalar, Type,
    back::spv::{self, Capability, WriterFlags},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::ModuleInfo,
};
use shaderd_model::{DebugInfo, Options, TargetEnv, Version};
use std::sync::LazyLock;

/// All but those of device features that naga can do without, which it then does.
static ALLOWED: LazyLock<FastHashSet<Capability>> = LazyLock::new(|| {
    let all = (0..=u16::MAX.into()).filter_map(Capability::from_u32);
    all.filter(|capability| !matches!(capability, Capability::Int8 | Capability::DotProduct)).collect()
});

/// `source` is the text that the module's spans point into.
pub fn write(module: &naga::Module, info: &ModuleInfo, source: &str, options: &Options) -> Result<Vec<u32>, Problem> {
    let (_, version) = options.target(None);
    // Reflection needs the names. Vulkan draws no points without a size, which WGSL fixes at 1.
    let mut flags = WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS | WriterFlags::FORCE_POINT_SIZE;
    flags.set(WriterFlags::ADJUST_COORDINATE_SPACE, options.translation.flip_y);
    let debug_info = spv::DebugInfo { source_code: source, file_name: "", language: spv::SourceLanguage::WGSL };
    let writer_options = spv::Options {
        lang_version: (version.major, version.minor),
        flags,
        // With an empty map, this keeps each `@group` and `@binding` as written.
        fake_missing_bindings: true,
        binding_map: spv::BindingMap::new(),
        capabilities: Some(ALLOWED.clone()),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: match binding_arrays::clamps_buffers(module) {
                true => BoundsCheckPolicy::Unchecked,
                false => BoundsCheckPolicy::Restrict,
            },
            // naga's `Restrict` is invalid with unsigned coordinates.
            image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
            // The repair of that name has done it.
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
        // A counter in every loop would cost each shader time, to tame those that never end.
        force_loop_bounding: false,
        ray_query_initialization_tracking: true,
        trace_ray_argument_validation: true,
        // Many devices lack the feature, NVIDIA's among them. Halves cross between stages as `f32`.
        use_storage_input_output_16: passes_short_integers(module),
        debug_info: (options.debug != DebugInfo::None).then_some(debug_info),
        task_dispatch_limits: None,
        mesh_shader_primitive_indices_clamp: true,
        emit_int_div_checks: true,
    };
    let mut words = Vec::new();
    let mut writer = spv::Writer::new(&writer_options).map_err(explain)?;
    writer.write(module, info, None, &writer_options.debug_info, &mut words).map_err(explain)?;
    // naga does not check this one.
    if writer_options.lang_version < (1, 3) && writer.get_capabilities_used().iter().any(is_about_subgroups) {
        return Err(explain(spv::Error::SpirvVersionTooLow(1, 3)));
    }
    Ok(words)
}

/// naga has no other way to pass these between stages.
fn passes_short_integers(module: &naga::Module) -> bool {
    let is_short = |ty: Handle<Type>| matches!(module.types[ty].inner.scalar(), Some(Scalar::I16 | Scalar::U16));
    let mut entry_points = module.entry_points.iter();
    entry_points.any(|entry| walk::interface(&entry.function, &module.types).any(|(_, ty)| is_short(ty)))
}

fn is_about_subgroups(capability: &Capability) -> bool {
    (Capability::GroupNonUniform..=Capability::GroupNonUniformQuad).contains(capability)
}

fn explain(error: spv::Error) -> Problem {
    match error {
        spv::Error::SpirvVersionTooLow(major, minor) => {
            let target = TargetEnv::ALL.iter().find(|target| target.spirv_version() >= Version { major, minor });
            Problem::new(format!("this shader uses a feature that needs SPIR-V {major}.{minor}"))
                .with_help(format!("pass `--target-env={}` or later", target.unwrap_or(&TargetEnv::Vulkan1_4)))
        }
        error => Problem::our_limit(error),
    }
}
