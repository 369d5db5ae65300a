//! Reads the slots back from a written text, since SPIRV-Cross adds arguments of its own accord.

use super::{Api, Table, Taken};
use crate::refusal::Refusal;
use std::collections::HashSet;

/// A slot that the text declares, and the declaration up to there.
struct Declared<'a> {
    table: Table,
    index: u32,
    space: Option<u32>,
    text: &'a str,
}

impl Taken<'_> {
    /// Refuses a text that uses a slot twice, or one that reflection would not give.
    pub fn check_signature(&self, text: &str) -> Result<(), Refusal> {
        let api = self.slots.api;
        let declared = match api {
            Api::Metal => metal_arguments(text),
            Api::Direct3d11 | Api::Direct3d12 => hlsl_registers(text, api)?,
            Api::OpenGl => opengl_bindings(text),
            Api::Vulkan | Api::WebGpu => Vec::new(),
        };
        let mut seen = HashSet::new();
        for Declared { table, index, space, text } in declared {
            let mut held = self.held().filter(|(_, slot)| (slot.table, slot.space) == (table, space));
            if !held.any(|(resource, slot)| slot.range(resource).contains(&index)) {
                return Err(unbindable(text, "is missing from the reflection"));
            }
            let may_repeat = api == Api::OpenGl && table != Table::Textures;
            if !seen.insert((table, index, space)) && !may_repeat {
                return Err(unbindable(text, &format!("shares slot {index} with another")));
            }
        }
        Ok(())
    }
}

fn unbindable(declaration: &str, problem: &str) -> Refusal {
    Refusal::feature(format!("SPIRV-Cross wrote `{}`, which {problem}", declaration.trim()))
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn metal_arguments(text: &str) -> Vec<Declared<'_>> {
    let argument = |(at, opening): (usize, &str)| {
        let (attribute, rest) = text[at + opening.len()..].split_once(['(', ']'])?;
        let table = match attribute {
            "buffer" => Table::Buffers,
            "texture" => Table::Textures,
            "sampler" => Table::Samplers,
            _ => return None,
        };
        Some(Declared { table, index: leading_number(rest)?, space: None, text: text[..at].rsplit(' ').next()? })
    };
    text.match_indices(" [[").filter_map(argument).collect()
}

fn hlsl_registers(text: &str, api: Api) -> Result<Vec<Declared<'_>>, Refusal> {
    let mut declared = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with(' ')) {
        let Some((text, register)) = line.split_once(" : register(") else {
            if line.starts_with("cbuffer ") {
                return Err(unbindable(line, "has no register"));
            }
            continue;
        };
        let tables = [Table::Buffers, Table::Samplers, Table::Storage, Table::Textures];
        let table = tables.into_iter().find(|table| register.starts_with(table.register()));
        let space = register.split_once("space").and_then(|(_, space)| leading_number(space));
        let space = space.or((api == Api::Direct3d12).then_some(0));
        let slot = table.zip(register.get(1..).and_then(leading_number));
        declared.extend(slot.map(|(table, index)| Declared { table, index, space, text }));
    }
    Ok(declared)
}

fn opengl_bindings(text: &str) -> Vec<Declared<'_>> {
    text.lines().filter(|line| line.starts_with("layout(")).filter_map(opengl_binding).collect()
}

fn opengl_binding(line: &str) -> Option<Declared<'_>> {
    let (layout, text) = line.split_once(')')?;
    let index = leading_number(layout.split_once("binding = ")?.1)?;
    let table = match text.rsplit(' ').nth(1)? {
        "atomic_uint" => return None,
        "buffer" => Table::Storage,
        "uniform" => Table::Buffers,
        ty if ty.contains("image") => Table::Images,
        _ => Table::Textures,
    };
    Some(Declared { table, index, space: None, text })
}

/// No shader is known to reach these refusals, so the texts are made up.
#[test]
fn a_slot_that_is_unreflected_or_used_twice_is_refused() {
    use crate::resource::Resource;
    use shaderd_model::{Emit, Stage};

    let cases = [
        (Api::Metal, "void f(A a [[buffer(29)]], float4 at [[position]])", None),
        (Api::Metal, "void f(A a [[buffer(29)]], B b [[buffer(29)]])", Some("`b`, which shares slot 29")),
        (Api::Metal, "void f(T t [[texture(29)]])", Some("`t`, which is missing")),
        (Api::Direct3d12, "cbuffer A : register(b0, space999)", None),
        (Api::Direct3d12, "cbuffer A : register(b0)", Some("is missing")),
        (Api::Direct3d12, "cbuffer A\n{", Some("has no register")),
        (Api::OpenGl, "layout(binding = 0) uniform highp sampler2D t;", Some("is missing")),
    ];
    for (api, text, problem) in cases {
        let overrides = Default::default();
        let mut taken = Taken::new(super::Slots { api, target: Emit::Msl, overrides: &overrides }, Stage::Compute);
        taken.add(Resource::push_constants("a")).unwrap();

        match (taken.check_signature(text), problem) {
            (Ok(()), None) => {}
            (Err(refusal), Some(problem)) => assert!(refusal.to_string().contains(problem), "{refusal}"),
            (other, _) => panic!("{text}: {other:?}"),
        }
    }
}
