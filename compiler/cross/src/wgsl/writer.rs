//! The IR that naga read from SPIR-V to WGSL, with every entry point in one file.

use super::{
    bindings::{self, Bindings, Source},
    layout, repairs, uniform_inputs,
};
use crate::{mapping::Written, pattern::regex, refusal::Refusal, slots::Api};
use naga::{
    BuiltIn, Expression, Module, ShaderStage,
    back::wgsl::{WriterFlags, write_string},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use shaderd_model::TranslationOptions;
use shaderd_wgsl::{conformance, describe, walk};

/// GLSL allows a subgroup operation in any control flow.
const SUBGROUP_DIRECTIVES: &str = "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";

/// `uses` need only say which resources each entry point uses.
pub fn write(mut module: Module, uses: &ModuleInfo, options: &TranslationOptions) -> Result<Written, Refusal> {
    repairs::make_vertex_buffers_read_only(&mut module, uses);
    repairs::return_after_discard(&mut module);
    uniform_inputs::pass_as_parameters(&mut module);
    let Bindings { moved, mut entry_points } = bindings::place(&module, uses, Source::Spirv, options)?;
    for (global, binding) in moved {
        module.global_variables[global].binding = Some(binding);
    }
    let text = write_string(&module, &validate(&module)?, WriterFlags::empty()).map_err(Refusal::caused_by)?;
    // naga rounds the largest `f32` up, out of range.
    let text = text.replace(&format!("{}f", f32::MAX), "3.40282346e38f");
    let text = with_directives(layout::with_member_sizes(&text, &module)?, &module);

    let read_back = naga::front::wgsl::parse_str(&text).map_err(|error| Refusal::feature(error.message()))?;
    validate(&read_back)?;
    layout::check_same(&module, &read_back)?;
    // Kept from naga, which refuses this extension by name.
    let directives = if uses_subgroups(&module) { SUBGROUP_DIRECTIVES } else { "" };
    if let Some(violation) = conformance::first_violation(directives, &text, &read_back) {
        return Err(Refusal::feature(violation));
    }
    for (entry, written) in entry_points.iter_mut().zip(read_back.entry_points) {
        entry.translated_name = written.name;
    }
    Ok(Written::one(Api::WebGpu, None, directives.to_owned() + &text, entry_points))
}

fn validate(module: &Module) -> Result<ModuleInfo, Refusal> {
    let checks = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    Validator::new(checks, Capabilities::all())
        .validate(module)
        .map_err(|error| Refusal::feature(describe(error.as_inner())))
}

fn uses_subgroups(module: &Module) -> bool {
    use BuiltIn::{NumSubgroups, SubgroupId, SubgroupInvocationId, SubgroupSize};
    walk::each_function(module).any(|function| {
        let mut built_ins = walk::built_ins(function, &module.types);
        let mut expressions = function.expressions.iter().map(|(_, expression)| expression);
        built_ins.any(|input| matches!(input, NumSubgroups | SubgroupId | SubgroupInvocationId | SubgroupSize))
            || expressions
                .any(|it| matches!(it, Expression::SubgroupBallotResult | Expression::SubgroupOperationResult { .. }))
    })
}

fn with_directives(mut text: String, module: &Module) -> String {
    // Browsers refuse derivatives in control flow that they cannot prove uniform. GLSL allows them.
    if module.entry_points.iter().any(|entry| entry.stage == ShaderStage::Fragment) {
        text.insert_str(0, "diagnostic(off, derivative_uniformity);\n");
    }
    // naga overlooks a 16-bit float that only an expression has.
    if !text.contains("enable f16;") && regex!(r"[< (]f16[>(]|[ (-][0-9.]+h[ ,;)]").is_match(&text) {
        text.insert_str(0, "enable f16;\n");
    }
    text
}
