//! What counts as a module's interface.
//!
//! Invariant: the hash and the list of differences are both made from these [`Item`]s, so
//! neither can notice a change that the other misses.

use crate::{Binding, Block, EntryPoint, Member, Qualifiers, Reflection, StageVariable, Struct, Type};
use std::fmt::{Display, Write};

pub(crate) type Digest = [u8; 32];

/// Every Vulkan device has these, and an edit to a function body alone adds or drops them.
const UNIVERSAL_CAPABILITIES: [&str; 11] = [
    // Before Vulkan 1.3, its extension tells of it.
    "DemoteToHelperInvocation",
    "DerivativeControl",
    "Image1D",
    "ImageBuffer",
    "ImageQuery",
    "InputAttachment",
    "Matrix",
    "Sampled1D",
    "SampledBuffer",
    "Shader",
    "StorageImageExtendedFormats",
];

/// These only allow debug information, or another spelling of the same thing.
pub(crate) const NOTATION_EXTENSIONS: [&str; 6] = [
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_storage_buffer_storage_class",
];

/// How many pointers a struct's digest sees through. Deeper structs still join the hash, as a set.
const POINTER_DEPTH: usize = 4;

/// One part of an interface.
pub(crate) struct Item<'a> {
    pub category: &'static str,
    /// For people and for pairing; no part of the digest.
    pub name: &'a str,
    /// The entry point of an input or output.
    pub owner: Option<&'a EntryPoint>,
    /// A line for each property: its name, a tab, its value.
    facts: String,
    /// How many bytes of `facts` tell where the item sits, as opposed to what it is.
    place_length: usize,
    /// The struct that its type holds or points to.
    pub reached_struct: Option<usize>,
}

impl<'a> Item<'a> {
    fn new(category: &'static str, name: &'a str) -> Self {
        Self { category, name, owner: None, facts: String::with_capacity(96), place_length: 0, reached_struct: None }
    }

    pub fn facts(&self) -> impl Iterator<Item = (&str, &str)> {
        split_facts(&self.facts)
    }

    pub fn place(&self) -> &str {
        &self.facts[..self.place_length]
    }

    /// The facts other than its place.
    pub fn content(&self) -> &str {
        &self.facts[self.place_length..]
    }

    pub fn place_facts(&self) -> impl Iterator<Item = (&str, &str)> {
        split_facts(self.place())
    }

    fn fact(mut self, property: &str, value: impl Display) -> Self {
        // Writing to a string cannot fail.
        let _ = writeln!(self.facts, "{property}\t{value}");
        self
    }

    fn optional(self, property: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.fact(property, value),
            None => self,
        }
    }

    fn list(self, property: &str, values: &[String]) -> Self {
        self.optional(property, (!values.is_empty()).then(|| values.join(", ")))
    }

    /// Marks the facts so far as its place.
    fn placed(self) -> Self {
        Self { place_length: self.facts.len(), ..self }
    }

    fn located(self, qualifiers: &Qualifiers) -> Self {
        self.optional("location", qualifiers.location)
            .optional("component", qualifiers.component)
            .optional("index", qualifiers.index)
            .optional("built-in", qualifiers.builtin.as_ref())
            .placed()
            .optional("input attachment", qualifiers.input_attachment_index)
            .list("decorations", &qualifiers.decorations)
    }

    fn typed(self, ty: &Type) -> Self {
        Self { reached_struct: ty.reached_struct(), ..self.fact("type", ty) }
    }

    pub fn member(member: &'a Member) -> Self {
        Self::new("member", &member.name)
            .optional("offset", member.offset)
            .located(&member.qualifiers)
            .typed(&member.ty)
    }

    pub fn binding(binding: &'a Binding) -> Self {
        // The type of a shadow sampler says so already.
        let is_shadow = matches!(binding.ty.innermost(), Type::CombinedImageSampler(image) if image.depth);
        let is_comparison_untold = binding.comparison && !is_shadow;
        Self::new("binding", &binding.name)
            .fact("set", binding.set)
            .fact("binding", binding.binding)
            .located(&binding.qualifiers)
            .fact("kind", binding.kind)
            .optional("sampler", is_comparison_untold.then_some("comparison"))
            .fact("access", binding.access)
            .typed(&binding.ty)
    }

    pub fn block(category: &'static str, block: &'a Block) -> Self {
        Self::new(category, &block.name)
            .fact("storage", &block.storage_class)
            .located(&block.qualifiers)
            .typed(&block.ty)
    }

    fn entry_point(entry: &'a EntryPoint) -> Self {
        let axis = |axis: usize| {
            let value = entry.workgroup_size?[axis].map_or_else(|| "?".to_owned(), |value| value.to_string());
            let source = entry.workgroup_size_specialization.as_ref().and_then(|axes| axes[axis].as_ref());
            Some(source.map(|source| format!("{value} from {source}")).unwrap_or(value))
        };
        let size = (0..3).map(axis).collect::<Option<Vec<_>>>().map(|axes| axes.join(" x "));
        Self::new("entry point", &entry.name)
            .fact("stage", &entry.execution_model)
            .placed()
            .fact("name", entry.name.escape_debug())
            .optional("workgroup size", size)
            .list("execution modes", &entry.execution_modes)
    }

    fn stage_variable(category: &'static str, entry: &'a EntryPoint, variable: &'a StageVariable) -> Self {
        Self {
            owner: Some(entry),
            ..Self::new(category, &variable.name).located(&variable.qualifiers).typed(&variable.ty)
        }
    }

    fn requirement(category: &'static str, name: &'a str) -> Self {
        Self::new(category, name).fact("name", name.escape_debug()).placed()
    }

    /// Covers everything but its name and its owner.
    pub fn digest(&self, structs: &[Digest]) -> Digest {
        let mut bytes = Vec::with_capacity(self.facts.len() + 64);
        self.encode(self.reached_struct.map(|index| structs[index]), &mut bytes);
        blake3::hash(&bytes).into()
    }

    fn encode(&self, reached: Option<Digest>, bytes: &mut Vec<u8>) {
        for part in [self.category.as_bytes(), self.facts.as_bytes(), reached.as_ref().map_or(&[][..], |digest| digest)]
        {
            encode_part(part, bytes);
        }
    }
}

fn split_facts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once('\t'))
}

/// Lengths keep ("AB", "C") apart from ("A", "BC").
fn encode_part(part: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend((part.len() as u32).to_le_bytes());
    bytes.extend(part);
}

pub(crate) fn items(reflection: &Reflection) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for entry in &reflection.entry_points {
        items.push(Item::entry_point(entry));
        // Nobody has to supply a built-in input, and it comes and goes with the code that reads it.
        let inputs = entry.inputs.iter().filter(|input| input.slot(&reflection.structs).builtin.is_none());
        items.extend(inputs.map(|input| Item::stage_variable("input", entry, input)));
        items.extend(entry.outputs.iter().map(|output| Item::stage_variable("output", entry, output)));
    }
    items.extend(reflection.bindings.iter().map(Item::binding));
    items.extend(reflection.push_constants.iter().map(|block| Item::block("push constants", block)));
    items.extend(reflection.stage_data.iter().map(|block| Item::block("stage data", block)));
    items.extend(reflection.specialization_constants.iter().map(|constant| {
        let item = Item::new("specialization constant", &constant.name).fact("id", constant.id).placed();
        item.typed(&constant.ty).fact("default", &constant.default)
    }));
    let capabilities = reflection.capabilities.iter().filter(|name| !UNIVERSAL_CAPABILITIES.contains(&name.as_str()));
    items.extend(capabilities.map(|name| Item::requirement("capability", name)));
    let extensions = reflection.extensions.iter().filter(|name| !NOTATION_EXTENSIONS.contains(&name.as_str()));
    items.extend(extensions.map(|name| Item::requirement("extension", name)));
    items
}

/// The struct that a type leads to through a pointer.
fn pointee(ty: &Type) -> Option<usize> {
    ty.reached_struct().filter(|_| ty.struct_index().is_none())
}

/// Digests of the structs' layouts. Pointers can form cycles, so each round sees through one more of them.
pub(crate) fn struct_digests(structs: &[Struct]) -> Vec<Digest> {
    fn digest(index: usize, structs: &[Struct], previous: &[Digest], known: &mut [Option<Digest>]) -> Digest {
        if let Some(digest) = known[index] {
            return digest;
        }
        let mut bytes = Vec::with_capacity(structs[index].members.len() * 64);
        for member in &structs[index].members {
            let held = member.ty.struct_index().map(|inner| digest(inner, structs, previous, known));
            Item::member(member).encode(held.or_else(|| pointee(&member.ty).map(|inner| previous[inner])), &mut bytes);
        }
        *known[index].insert(blake3::hash(&bytes).into())
    }

    let has_pointers = structs.iter().flat_map(|each| &each.members).any(|member| pointee(&member.ty).is_some());
    let mut digests = vec![Digest::default(); structs.len()];
    for _ in 0..=if has_pointers { POINTER_DEPTH } else { 0 } {
        let mut known = vec![None; structs.len()];
        digests = (0..structs.len()).map(|index| digest(index, structs, &digests, &mut known)).collect();
    }
    digests
}

pub(crate) fn hash(reflection: &Reflection) -> Digest {
    let structs = struct_digests(&reflection.structs);
    let mut records = Vec::new();
    // Inputs and outputs follow their entry point, whose digest binds them to it.
    let mut owner = Digest::default();
    for item in items(reflection) {
        let mut bytes = Vec::with_capacity(item.facts.len() + 96);
        item.encode(item.reached_struct.map(|index| structs[index]), &mut bytes);
        if item.category == "entry point" {
            owner = blake3::hash(&bytes).into();
        }
        encode_part(if item.owner.is_some() { &owner } else { &[] }, &mut bytes);
        records.push(bytes);
    }
    let members = reflection.structs.iter().flat_map(|each| &each.members);
    let mut pointees: Vec<_> = members.filter_map(|member| pointee(&member.ty)).map(|index| structs[index]).collect();
    pointees.sort_unstable();
    pointees.dedup();
    records.sort_unstable();

    let mut bytes = b"shaderd interface v1".to_vec();
    encode_part(pointees.as_flattened(), &mut bytes);
    records.iter().for_each(|record| bytes.extend(record));
    blake3::hash(&bytes).into()
}
