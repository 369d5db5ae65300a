//! Finds bindings that two stages declare in ways that contradict each other.

use super::{Mismatch, Shader, buffers, quoted};
use crate::{Binding, DescriptorKind, Struct, Type};
use std::collections::{BTreeMap, BTreeSet};

/// The variables that a shader has at each set and binding.
type Slots<'a> = BTreeMap<(u32, u32), Vec<&'a Binding>>;

pub(super) fn check(shaders: &[Shader]) -> Vec<Mismatch> {
    // Only OpenGL allows this origin, and it numbers each kind of resource separately.
    let mut modes = shaders.iter().flat_map(Shader::entry_points).flat_map(|entry| &entry.execution_modes);
    let is_opengl = modes.any(|mode| mode == "OriginLowerLeft");

    let slots: Vec<_> = shaders.iter().map(slots).collect();
    let mut reported = BTreeSet::new();
    let mut mismatches = Vec::new();
    for (position, (later, later_slots)) in shaders.iter().zip(&slots).enumerate() {
        for (earlier, earlier_slots) in shaders.iter().zip(&slots).take(position) {
            for (&(set, binding), ours) in later_slots {
                let Some(theirs) = earlier_slots.get(&(set, binding)) else { continue };
                // Variables may alias on purpose, so one pair that agrees is enough.
                let pairs = ours.iter().flat_map(|ours| theirs.iter().map(move |theirs| (ours, theirs)));
                let mut conflicts = pairs.filter(|(a, b)| !is_opengl || a.kind == b.kind).map(|(ours, theirs)| {
                    conflict([ours, theirs], [&later.reflection.structs, &earlier.reflection.structs])
                });
                if let Some(Some([here, there])) = conflicts.next()
                    && conflicts.all(|conflict| conflict.is_some())
                    && reported.insert((later.file, set, binding))
                {
                    let (file, other) = (later.file_name, earlier.file_name);
                    let message = format!(
                        "set {set} binding {binding} is declared two ways: {here} in {file}, but {there} in {other}"
                    );
                    mismatches.push(Mismatch { stage: later.file, message });
                }
            }
        }
    }
    mismatches
}

/// Only what the stage uses, whichever of its entry points is chosen: Vulkan ignores the rest.
fn slots<'a>(shader: &Shader<'a>) -> Slots<'a> {
    let mut slots = Slots::new();
    for binding in shader.reflection.bindings.iter().filter(|binding| binding.kind != DescriptorKind::Other) {
        if shader.entries.iter().any(|entry| binding.usage.used_by.contains(entry)) {
            slots.entry((binding.set, binding.binding)).or_default().push(binding);
        }
    }
    slots.retain(|_, aliases| {
        shader.entries.iter().all(|entry| aliases.iter().any(|alias| alias.usage.used_by.contains(entry)))
    });
    slots
}

/// What each side says, when they disagree.
fn conflict(bindings: [&Binding; 2], structs: [&[Struct]; 2]) -> Option<[String; 2]> {
    use DescriptorKind::{CombinedImageSampler, SampledImage, Sampler};
    let [a, b] = bindings;
    let describe =
        |what: fn(&Binding) -> String| bindings.map(|side| format!("{}({})", quoted(&side.name), what(side)));
    // A combined descriptor also serves as either of its halves.
    let is_half = |binding: &Binding| matches!(binding.kind, CombinedImageSampler | SampledImage | Sampler);
    if a.kind != b.kind && !(is_half(a) && is_half(b)) {
        return Some(describe(|side| side.kind.to_string()));
    }
    let is_fixed =
        |side: &Binding| side.count.is_some() && !matches!(side.ty, Type::Array { specialization: Some(_), .. });
    if is_fixed(a) && is_fixed(b) && a.count != b.count {
        return Some(describe(|side| format!("{}, count {}", side.kind, side.count.unwrap_or(0))));
    }
    match (a.ty.innermost(), b.ty.innermost()) {
        (Type::Image(x) | Type::CombinedImageSampler(x), Type::Image(y) | Type::CombinedImageSampler(y)) => {
            let formats_differ = x.format.is_some() && y.format.is_some() && x.format != y.format;
            let [x, y] = [x, y].map(|image| (&image.dimension, image.arrayed, image.multisampled, image.scalar));
            (x != y || formats_differ).then(|| describe(|side| side.ty.innermost().to_string()))
        }
        (x @ Type::Struct { .. }, y @ Type::Struct { .. }) => {
            let values = buffers::clash([x, y], structs)?;
            Some([0, 1].map(|side| {
                let (block, value) = (quoted(&bindings[side].name), values[side]);
                format!("{block}with member {}({}) at offset {}", quoted(value.member), value.ty, value.offset)
            }))
        }
        _ => None,
    }
}
