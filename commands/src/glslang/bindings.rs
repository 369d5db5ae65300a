//! The `--shift-…-binding` flags: `[STAGE] BASE`, or `[STAGE] BASE SET…` in pairs.

use shaderd_protocol::model::{BindingBase, ResourceClass, Stage};
use std::ffi::OsString;

/// `name` is a long flag without its dashes, in lower case.
pub fn class(name: &str) -> Option<ResourceClass> {
    let long =
        name.strip_prefix("shift-").and_then(|rest| rest.strip_suffix("-binding").or(rest.strip_suffix("-bindings")));
    Some(match (long, name) {
        (Some("sampler"), _) | (_, "ssb") => ResourceClass::Sampler,
        (Some("texture"), _) | (_, "stb") => ResourceClass::Texture,
        (Some("image"), _) | (_, "sib") => ResourceClass::Image,
        (Some("ubo" | "cbuffer"), _) | (_, "sub" | "scb") => ResourceClass::UniformBuffer,
        (Some("ssbo"), _) | (_, "sbb") => ResourceClass::StorageBuffer,
        (Some("uav"), _) | (_, "suavb") => ResourceClass::UnorderedAccess,
        (Some("combined-sampler"), _) | (_, "scsb") => ResourceClass::CombinedSampler,
        (Some("as"), _) | (_, "sab") => ResourceClass::AccelerationStructure,
        _ => return None,
    })
}

/// Takes one flag's values from `rest`. `None` if they are not there.
pub fn shift(class: ResourceClass, rest: &mut std::slice::Iter<OsString>, bases: &mut Vec<BindingBase>) -> Option<()> {
    let stage = rest.as_slice().first()?.to_str().and_then(Stage::from_extension).inspect(|_| _ = rest.next());
    let numbers: Vec<u32> = rest.clone().map_while(|value| value.to_str()?.parse().ok()).collect();
    let pairs = numbers.as_chunks().0;
    if pairs.is_empty() {
        bases.push(BindingBase { stage, class, set: None, base: *numbers.first()? });
    }
    // For one set, glslang keeps the base from the earliest flag.
    bases.splice(..0, pairs.iter().map(|&[base, set]| BindingBase { stage, class, set: Some(set), base }));
    rest.nth((pairs.len() * 2).max(1) - 1).map(drop)
}
