//! naga's SPIR-V writer, with every option chosen here: its defaults flip Y, check no bounds, and
//! differ between debug and release builds.

use crate::{problem::Problem, repair::spirv::unsized_bindings};
use naga::{
    back::spv::{self, WriterFlags},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::ModuleInfo,
};
use shaderd_model::{DebugInfo, Options, TargetEnv, Version};

/// `source` is the text that the module's spans point into.
pub fn write(module: &naga::Module, info: &ModuleInfo, source: &str, options: &Options) -> Result<Vec<u32>, Problem> {
    let (_, version) = options.target(None);
    // Reflection needs the names.
    let mut flags = WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS;
    flags.set(WriterFlags::ADJUST_COORDINATE_SPACE, options.translation.flip_y);
    let debug_info = spv::DebugInfo { source_code: source, file_name: "", language: spv::SourceLanguage::WGSL };
    let writer_options = spv::Options {
        lang_version: (version.major, version.minor),
        flags,
        // With an empty map, this keeps each `@group` and `@binding` as written.
        fake_missing_bindings: true,
        binding_map: spv::BindingMap::new(),
        capabilities: None,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            // naga's `Restrict` is invalid with unsigned coordinates.
            image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
            // A shader cannot learn the length of one that declares none.
            binding_array: if unsized_bindings::is_needed(module) {
                BoundsCheckPolicy::Unchecked
            } else {
                BoundsCheckPolicy::Restrict
            },
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
        // A counter in every loop would cost each shader time, to tame those that never end.
        force_loop_bounding: false,
        ray_query_initialization_tracking: true,
        trace_ray_argument_validation: true,
        use_storage_input_output_16: true,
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

fn is_about_subgroups(capability: &spv::Capability) -> bool {
    (spv::Capability::GroupNonUniform..=spv::Capability::GroupNonUniformQuad).contains(capability)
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
