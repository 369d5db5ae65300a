//! WGSL to HLSL, with every entry point in one file.
//!
//! naga writes HLSL for wgpu, which reaches samplers through a heap and has at most 256 register
//! spaces. So each resource is written at a register that only numbers it, and the text is then
//! given the registers, samplers and semantics that SPIRV-Cross would have used.

use super::program::{Program, all_resources, available, stage_of};
use crate::{
    mapping::{EntryPoint, Written},
    pattern::regex,
    refusal::Refusal,
    resource::{Count, Resource},
    slots::{Placed, Slots},
    versions::direct3d_of,
};
use naga::{
    Binding, BuiltIn, Module, ResourceBinding, TypeInner,
    back::hlsl::{self, BindTarget, ShaderModel},
    valid::Capabilities,
};
use regex::Captures;
use shaderd_model::{Emit, HlslVersion, TranslationOptions};
use std::collections::HashSet;

/// What naga would write for a shader model without it, and the first that has it.
const FEATURES: [(Capabilities, u16); 10] = [
    (Capabilities::SUBGROUP, 60),
    (Capabilities::SHADER_INT64, 60),
    (Capabilities::SHADER_BARYCENTRICS, 61),
    (Capabilities::PER_VERTEX, 61),
    (Capabilities::SHADER_FLOAT16, 62),
    (Capabilities::SHADER_INT16, 62),
    (Capabilities::RAY_QUERY, 65),
    (Capabilities::SHADER_INT64_ATOMIC_MIN_MAX, 66),
    (Capabilities::SHADER_INT64_ATOMIC_ALL_OPS, 66),
    (Capabilities::TEXTURE_INT64_ATOMIC, 66),
];

pub fn write(module: &Module, version: HlslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    let supported = available(hlsl::supported_capabilities(), &FEATURES, version.number());
    let mut program = Program::new(module.clone(), supported)?;
    let slots = Slots { api: direct3d_of(version), target: Emit::Hlsl, overrides: &options.slots };
    let mut entry_points = Vec::new();
    for (index, entry) in program.module.entry_points.iter().enumerate() {
        let count = reads_workgroup_count(&program.module, entry).then(Resource::workgroup_count);
        let placed = slots.assign(program.resources(index).map(|(_, resource)| resource).chain(count))?;
        entry_points.push(EntryPoint::new(&entry.name, "", stage_of(entry), placed));
    }

    let mut settings = hlsl::Options { shader_model: shader_model(version), ..Default::default() };
    let mut numbered = Vec::new();
    let mut number = |resource| {
        numbered.push(slots.place(resource)?);
        Ok::<_, Refusal>(BindTarget { register: numbered.len() as u32 - 1, ..Default::default() })
    };
    for (global, resource) in all_resources(&program.module).collect::<Vec<_>>() {
        let target = number(resource)?;
        match &mut program.module.global_variables[global].binding {
            Some(binding) => *binding = ResourceBinding { group: 0, binding: target.register },
            None => settings.immediates_target = Some(target),
        }
    }
    if program.module.entry_points.iter().any(|entry| reads_workgroup_count(&program.module, entry)) {
        settings.special_constants_binding = Some(number(Resource::workgroup_count())?);
    }

    let mut text = String::new();
    let names = hlsl::Writer::new(&mut text, &settings, &Default::default())
        .write(&program.module, &program.info, None)
        .map_err(Refusal::caused_by)?;
    for (entry, name) in entry_points.iter_mut().zip(names.entry_point_names) {
        entry.translated_name = name.map_err(Refusal::caused_by)?;
    }
    let text = with_registers(&with_plain_samplers(&text, &numbered), &numbered);
    let text = without_repeated_helpers(&with_texcoords(&with_plain_workgroup_count(&text)));
    Ok(Written::one(slots.api, Some(version.to_string()), text, entry_points))
}

fn reads_workgroup_count(module: &Module, entry: &naga::EntryPoint) -> bool {
    let is_count = |binding: &Option<Binding>| *binding == Some(Binding::BuiltIn(BuiltIn::NumWorkGroups));
    entry.function.arguments.iter().any(|argument| match &module.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => members.iter().any(|member| is_count(&member.binding)),
        _ => is_count(&argument.binding),
    })
}

fn with_plain_samplers(text: &str, numbered: &[Placed]) -> String {
    let heaps = regex!(r"(?m)^[^ \n]+ naga(Comparison|Group0)?Sampler(Heap\[2048\]|IndexArray_? ): register.*\n");
    let text = heaps.replace_all(text, "");
    let single = regex!(r"(?m)^static const ([^ ]+ [^ ]+) = naga[A-Za-z]*SamplerHeap\[[^\[]+\[([0-9]+)\]\];");
    let mut text = single.replace_all(&text, "$1 : register(s$2);").into_owned();

    // An element of an array reads `heap[indices[name + index]]`, where `name` is a constant.
    let element = regex!(r"naga(Comparison)?SamplerHeap\[nagaGroup0SamplerIndexArray_?\[([^ ]+) \+ ");
    while let Some(found) = element.captures(&text) {
        let (prefix, name) = (found.get_match().range(), found[2].to_owned());
        let kind = if found.get(1).is_some() { "SamplerComparisonState" } else { "SamplerState" };
        let index_end = prefix.end + closing_bracket(&text[prefix.end..]);
        text.remove(index_end);
        text.replace_range(prefix, &format!("{name}["));
        let constant = format!("static const uint {name} = ");
        if let Some((before, rest)) = text.split_once(&constant)
            && let Some((number, after)) = rest.split_once(';')
        {
            let length = match lookup(numbered, number).resource.count {
                Count::Array(length) => length.to_string(),
                _ => String::new(),
            };
            text = format!("{before}{kind} {name}[{length}] : register(s{number});{after}");
        }
    }
    text
}

fn closing_bracket(text: &str) -> usize {
    let mut depth = 1;
    let closes = |byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    };
    text.bytes().position(closes).expect("naga closes its brackets")
}

fn lookup<'a>(numbered: &'a [Placed], number: &str) -> &'a Placed {
    &numbered[number.parse::<usize>().expect("naga writes the register that it was given")]
}

fn with_registers(text: &str, numbered: &[Placed]) -> String {
    let placed = |found: &Captures| {
        let slot = lookup(numbered, &found[1]).slots[0];
        let space = slot.space.map(|space| format!(", space{space}")).unwrap_or_default();
        format!(": register({}{}{space})", slot.table.register(), slot.index)
    };
    regex!(r": register\([btus]([0-9]+)\)").replace_all(text, placed).into_owned()
}

/// naga's buffer for the workgroup count also offsets the vertex and instance index, which must not
/// depend on what else the file holds. Shader model 5.0 lacks `ConstantBuffer`.
fn with_plain_workgroup_count(text: &str) -> String {
    let buffer = regex!(r"ConstantBuffer<NagaConstants> _NagaConstants(: register\([^)]*\));");
    buffer
        .replace(text, "cbuffer _NagaConstants $1 { NagaConstants _NagaConstants; }")
        .replace("_NagaConstants.first_vertex + ", "")
        .replace("_NagaConstants.first_instance + ", "")
}

fn with_texcoords(text: &str) -> String {
    regex!(r" : LOC([0-9]+)([;,)])").replace_all(text, " : TEXCOORD$1$2").into_owned()
}

/// naga defines a helper for each of its types, and several of those can be one type in HLSL.
fn without_repeated_helpers(text: &str) -> String {
    let mut signatures = HashSet::new();
    let once =
        |found: &Captures| if signatures.insert(found[1].to_owned()) { found[0].to_owned() } else { String::new() };
    let helper = regex!(r"(?m)^([^ \n]+ (?:Naga|ZeroValue)[^\n]*\))[ \n]\{\n(?: [^\n]*\n)*\}\n");
    helper.replace_all(text, once).into_owned()
}

fn shader_model(version: HlslVersion) -> ShaderModel {
    match version.number() {
        50 => ShaderModel::V5_0,
        51 => ShaderModel::V5_1,
        60 => ShaderModel::V6_0,
        61 => ShaderModel::V6_1,
        62 => ShaderModel::V6_2,
        63 => ShaderModel::V6_3,
        64 => ShaderModel::V6_4,
        65 => ShaderModel::V6_5,
        66 => ShaderModel::V6_6,
        67 => ShaderModel::V6_7,
        _ => ShaderModel::V6_8,
    }
}
