//! Renames what would be a keyword in the target, or would capture a call to one of its functions.

mod reserved;

pub use reserved::Reserved;

use crate::from_spirv::Outline;
use rspirv::dr::Operand;
use shaderd_model::Emit;
use shaderd_spirv::{Editor, instructions, text};
use spirv::{Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// An id, and its member.
type Named = (Word, Option<u32>);

#[derive(Default)]
pub struct Renames {
    names: HashMap<Named, String>,
    /// By the name in the source.
    entry_points: HashMap<String, String>,
}

impl Renames {
    pub fn needed(outline: &Outline, target: Emit) -> Self {
        let (reserved, derived) = (Reserved::of(target), derived_names(outline, target));
        let names = names_in(outline.words);
        let mut taken: HashSet<_> = names.iter().map(|(_, name)| name.clone()).collect();
        taken.extend(outline.entries.iter().map(|entry| entry.name.clone()));
        // One name gets one new name, so that overloads stay overloads.
        let mut chosen = HashMap::new();
        let mut rename = |name: &str| {
            let choose = || {
                let stem = portable(name);
                let candidates = [format!("{stem}_")].into_iter().chain((1..).map(|number| format!("{stem}_{number}")));
                let mut free = candidates.filter(|name| !derived.contains(name));
                free.find(|name| taken.insert(name.clone())).expect("there is no last candidate")
            };
            chosen.entry(name.to_owned()).or_insert_with(choose).clone()
        };
        let is_taken = |name: &str| reserved.contains(name) || derived.contains(name);

        let mut renames = Self::default();
        // In GLSL every entry point becomes `main`.
        for entry in outline.entries.iter().filter(|_| matches!(target, Emit::Msl | Emit::Hlsl)) {
            // SPIRV-Cross makes it `main0` on Metal.
            let is_wgsl_main = target == Emit::Msl && outline.is_from_wgsl() && entry.name == "main";
            if is_wgsl_main || is_taken(&entry.name) || !is_portable(&entry.name) {
                renames.entry_points.insert(entry.name.clone(), rename(&entry.name));
            }
        }
        for ((id, member), name) in names.iter().filter(|(_, name)| !name.starts_with("gl_") || outline.is_from_wgsl())
        {
            let is_entry = outline.module.entry_points.iter().any(|entry| entry.function == *id);
            let clashes = match member {
                Some(_) => reserved.is_keyword(name),
                None => is_taken(name) || name == "main" || outline.entries.iter().any(|entry| entry.name == *name),
            };
            if is_entry {
                renames.names.extend(renames.entry_points.get(name).map(|new| ((*id, None), new.clone())));
            } else if clashes || !is_portable(name) {
                let is_entry_name = outline.entries.iter().any(|entry| entry.name == *name);
                let new = if is_entry_name { rename(&format!("{name}_local")) } else { rename(name) };
                renames.names.insert((*id, *member), new);
            }
        }
        renames
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.entry_points.is_empty()
    }

    pub fn entry_point<'a>(&'a self, name: &'a str) -> &'a str {
        self.entry_points.get(name).map_or(name, String::as_str)
    }

    pub fn apply(&self, editor: &mut Editor) {
        for instruction in &mut editor.module.debug_names {
            let (named, name) = match &mut instruction.operands[..] {
                [Operand::IdRef(id), Operand::LiteralString(name)] => ((*id, None), name),
                [Operand::IdRef(id), Operand::LiteralBit32(member), Operand::LiteralString(name)] => {
                    ((*id, Some(*member)), name)
                }
                _ => continue,
            };
            self.names.get(&named).inspect(|new| name.clone_from(new));
        }
        for entry in &mut editor.module.entry_points {
            if let Some(Operand::LiteralString(name)) = entry.operands.get_mut(2) {
                *name = self.entry_point(name).to_owned();
            }
        }
    }
}

/// Without the parameters' types, which glslang appends to a function's name.
fn names_in(words: &[u32]) -> Vec<(Named, String)> {
    let declarations = instructions(words).take_while(|instruction| !instruction.is(Op::Function));
    let names = declarations.filter_map(|instruction| match (instruction.op()?, instruction.operands) {
        (Op::Name, &[id, ref name @ ..]) => Some(((id, None), text(name))),
        (Op::MemberName, &[id, member, ref name @ ..]) => Some(((id, Some(member)), text(name))),
        _ => None,
    });
    let bare = |(named, mut name): (Named, String)| {
        name.truncate(name.find('(').unwrap_or(name.len()));
        (!name.is_empty()).then_some((named, name))
    };
    names.filter_map(bare).collect()
}

/// The names that SPIRV-Cross builds from the user's, without looking whether they are free.
fn derived_names(outline: &Outline, target: Emit) -> HashSet<String> {
    let (module, mut derived) = (&outline.module, HashSet::new());
    for variable in module.variables().filter(|variable| !variable.is_internal()) {
        let name = module.name(variable.id, None);
        match (target, variable.class()) {
            (Emit::Msl, Some(StorageClass::UniformConstant)) => {
                derived.extend([name.clone() + "Smplr", name + "_atomic"])
            }
            (Emit::Msl, Some(StorageClass::Uniform | StorageClass::StorageBuffer)) => {
                derived.extend([name + "BufferSize"])
            }
            (Emit::Hlsl, Some(StorageClass::UniformConstant)) => derived.extend([format!("_{name}_sampler")]),
            // A `cbuffer`'s members are globals.
            (Emit::Hlsl, Some(StorageClass::Uniform | StorageClass::PushConstant)) => {
                let members = outline.member_names(variable).into_iter();
                derived.extend(members.map(|member| format!("{name}_{member}")));
            }
            _ => {}
        }
    }
    for entry in &outline.entries {
        let endings: &[_] = if target == Emit::Msl { &["_in", "_out", "0", "0_in", "0_out"] } else { &["_inner"] };
        let endings = endings.iter().filter(|ending| entry.name == "main" || !ending.starts_with('0'));
        derived.extend(endings.map(|ending| format!("{}{ending}", entry.name)));
    }
    derived
}

/// C++ keeps names such as `_Bool` for itself, and SPIRV-Cross would turn other letters into `_`.
fn is_portable(name: &str) -> bool {
    let is_cpp_own = name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
    name.is_ascii() && !is_cpp_own && !name.contains("__") && !name.starts_with("gl_") && !name.starts_with("spv")
}

fn portable(name: &str) -> String {
    let parts: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let joined = parts.join("_");
    if joined.starts_with(|c: char| c.is_ascii_alphabetic()) && is_portable(&format!("{joined}_")) {
        joined
    } else {
        format!("u{joined}")
    }
}
