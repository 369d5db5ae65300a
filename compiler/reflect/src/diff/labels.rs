//! Gives corresponding ids of two modules the same readable label.

use super::{
    canonical::Canonical,
    code::{Code, quick_hash},
    pairing::Pairing,
};
use crate::{
    extract,
    spirv::{Line, Operand, Variable, enumerant, opcode_name, text},
};
use rspirv::{
    grammar::OperandKind,
    spirv::{Decoration, Op},
};
use rustc_hash::FxHashMap;

const LONGEST_LABEL: usize = 48;

/// The id on each side. At least one is present.
pub(super) type IdPair = [Option<u32>; 2];

#[derive(Default)]
pub(super) struct Labels {
    by_id: [FxHashMap<u32, String>; 2],
    /// How often each label has been asked for.
    requests: FxHashMap<String, usize>,
}

struct Global {
    id: u32,
    opcode: u32,
    fingerprint: u64,
    label: String,
    /// What a function or variable has in common with one that may stand in for it.
    role: Option<u32>,
}

impl Labels {
    /// Pairs and labels all declarations and functions.
    pub fn of_globals(code: &[Code; 2], canonical: &[Canonical; 2]) -> (Self, Vec<IdPair>) {
        let [before, after] = [0, 1].map(|side| globals(&code[side], &canonical[side].globals));
        let pairing = Pairing::new(&before, &after)
            .by(|global| Some((global.fingerprint, &global.label)))
            .by(|global| Some((global.opcode, &global.label)))
            .by(|global| Some(global.fingerprint))
            .by(|global| Some((global.opcode, global.role?)));
        let mut labels = Self::default();
        let mut pairs = Vec::new();
        for pair in pairing.finish() {
            let ids = pair.map(|global| global.map(|global| global.id));
            labels.assign(ids, pair[0].or(pair[1]).map_or("", |global| &global.label));
            pairs.push(ids);
        }
        (labels, pairs)
    }

    pub fn get(&self, side: usize, id: u32) -> Option<&str> {
        self.by_id[side].get(&id).map(String::as_str)
    }

    /// A label that is taken gets a suffix, after a character that no other label has.
    pub fn assign(&mut self, ids: IdPair, wanted: &str) {
        let requests = self.requests.entry(wanted.to_owned()).or_default();
        *requests += 1;
        let label = if *requests == 1 { wanted.to_owned() } else { format!("{wanted}'{requests}") };
        self.set(ids, &label);
    }

    /// For a label that the caller knows to be distinct.
    pub fn set(&mut self, ids: IdPair, label: &str) {
        for (labels, id) in self.by_id.iter_mut().zip(ids) {
            labels.extend(id.map(|id| (id, label.to_owned())));
        }
    }
}

/// An id's debug name as a label, which never begins with a digit.
pub(super) fn debug_label(code: &Code, id: u32) -> Option<String> {
    let name = code.module.name(id, None);
    // glslang appends the types of the parameters to a function's name.
    let name = name.split('(').next().filter(|name| !name.is_empty())?;
    Some(tidied(&if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name.to_owned() }))
}

fn tidied(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-');
    let kept = &text[..text.floor_char_boundary(LONGEST_LABEL)];
    let label: String = kept.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
    if kept.len() == text.len() { label } else { format!("{label}_{:04x}", quick_hash(text) as u16) }
}

fn globals(code: &Code, order: &[u32]) -> Vec<Global> {
    let mut labels = FxHashMap::default();
    for line in &code.declarations {
        if let Some(id) = line.id {
            let label = debug_label(code, id).unwrap_or_else(|| tidied(&content_label(code, *line, id, &labels)));
            labels.insert(id, label);
        }
    }
    labels.extend(code.module.entry_points.iter().map(|entry| (entry.function, tidied(&entry.name))));
    let global = |&id: &u32| {
        let instruction = code.definition(id)?.instruction;
        let label = labels.remove(&id).or_else(|| debug_label(code, id)).unwrap_or_else(|| "function".to_owned());
        let role = Variable::of(instruction).map(|variable| variable.storage_class);
        let role = role.or(instruction.is(Op::Function).then_some(0));
        Some(Global { id, opcode: instruction.opcode, fingerprint: code.fingerprint(id), label, role })
    };
    order.iter().filter_map(global).collect()
}

/// A label that says what a declaration is, such as `vec4_f32` or `f32_0.5`.
fn content_label<'a>(code: &Code<'a>, line: Line<'a>, id: u32, known: &FxHashMap<u32, String>) -> String {
    let module = code.module;
    let label = |id: &u32| known.get(id).map_or("ptr", String::as_str);
    let decoration = |decoration| module.decoration_value(id, None, decoration);
    if let Some(scalar) = extract::scalar(module, id) {
        return scalar.to_string();
    }
    if let Some(spec_id) = decoration(Decoration::SpecId) {
        return format!("constant_id_{spec_id}");
    }
    if let Some(builtin) = decoration(Decoration::BuiltIn) {
        return enumerant(OperandKind::BuiltIn, builtin);
    }
    if let Some(variable) = Variable::of(line.instruction) {
        let class = enumerant(OperandKind::StorageClass, variable.storage_class);
        let slot = [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location].map(decoration);
        return slot.into_iter().flatten().fold(class, |label, number| format!("{label}_{number}"));
    }
    match (line.instruction.op(), line.instruction.operands) {
        (Some(Op::TypeStruct), _) => "struct".to_owned(),
        (Some(Op::TypeFunction), _) => "fn".to_owned(),
        (Some(Op::TypeVector), [_, component, count]) => format!("vec{count}_{}", label(component)),
        (Some(Op::Constant), [ty, _, words @ ..]) => {
            let bits = words.iter().take(2).rfold(0, |bits, &word| bits << 32 | u64::from(word));
            let value = extract::number(bits, extract::scalar(module, *ty));
            format!("{}_{}", label(ty), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        }
        (Some(Op::ConstantTrue), _) => "true".to_owned(),
        (Some(Op::ConstantFalse), _) => "false".to_owned(),
        (op, _) => {
            let mut parts = match op {
                Some(Op::ConstantComposite | Op::ExtInstImport) => Vec::new(),
                Some(Op::TypePointer) => vec!["ptr".to_owned()],
                _ => vec![opcode_name(line.instruction.opcode)[2..].trim_start_matches("Type").to_lowercase()],
            };
            code.walk(line, |operand| {
                parts.push(match operand {
                    // The type of a composite already says what its numbers are.
                    Operand::Id(part) if module.declaration(part).is_some_and(|part| part.is(Op::Constant)) => {
                        label(&part).split_once('_').map_or(label(&part), |(_, value)| value).to_owned()
                    }
                    Operand::Id(part) | Operand::Result(part) => label(&part).to_owned(),
                    Operand::Literal(word) | Operand::Unknown(word) => word.to_string(),
                    Operand::Text(words) => text(words),
                    Operand::Enumerant(kind, value) => enumerant(kind, value),
                });
            });
            parts.join("_")
        }
    }
}
