//! The values that glslc's flags take.

use shaderd_protocol::model::{RESOURCE_LIMITS, ResourceClass, Stage, TargetEnv};
use std::collections::BTreeMap;

/// Settings in glslang's limit files that glslc accepts and always leaves on.
const FIXED_LIMITS: [&str; 9] = [
    "doWhileLoops",
    "generalAttributeMatrixVectorIndexing",
    "generalConstantMatrixVectorIndexing",
    "generalSamplerIndexing",
    "generalUniformIndexing",
    "generalVariableIndexing",
    "generalVaryingIndexing",
    "nonInductiveForLoops",
    "whileLoops",
];

pub fn stage(text: &str) -> Option<Stage> {
    text.parse().ok()
}

pub fn target_env(text: &str) -> Option<TargetEnv> {
    match text {
        "vulkan" => Some(TargetEnv::Vulkan1_0),
        "opengl4.5" => Some(TargetEnv::OpenGl),
        _ => text.parse().ok(),
    }
}

/// The resources that a flag such as `-fubo-binding-base` moves.
pub fn binding_class(flag: &str) -> Option<ResourceClass> {
    Some(match flag.strip_prefix("-f")?.strip_suffix("-binding-base")? {
        "sampler" => ResourceClass::Sampler,
        "texture" => ResourceClass::Texture,
        "image" => ResourceClass::Image,
        "ubo" | "cbuffer" => ResourceClass::UniformBuffer,
        "ssbo" => ResourceClass::StorageBuffer,
        "uav" => ResourceClass::UnorderedAccess,
        _ => return None,
    })
}

/// Decimal, hexadecimal or octal, as in C.
pub fn unsigned(text: &str) -> Option<u32> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => u32::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// Applies pairs of a name and a number.
pub fn set_limits(text: &str, limits: &mut BTreeMap<String, i32>) -> Result<(), String> {
    let mut words = text.split_whitespace();
    while let Some(name) = words.next() {
        let default = RESOURCE_LIMITS.iter().find(|limit| limit.0 == name).map(|limit| limit.1);
        if default.is_none() && !FIXED_LIMITS.contains(&name) {
            return Err(format!("invalid resource limit: {name}"));
        }
        let value = words.next().ok_or_else(|| format!("missing value after limit: {name}"))?;
        let value = value.parse().map_err(|_| format!("invalid integer: {value}"))?;
        limits.remove(name);
        limits.extend(default.filter(|default| *default != value).map(|_| (name.to_owned(), value)));
    }
    Ok(())
}

pub fn default_limits() -> String {
    RESOURCE_LIMITS.iter().map(|(name, default, _)| format!("{name} {default}\n")).collect()
}
