//! A module without its debug information, with every operand known to be an id or not.

use crate::{
    interface::NOTATION_EXTENSIONS,
    spirv::{Annotation, EntryPoint, Instruction, Line, Module, Operand, enumerant, text},
};
use rspirv::{
    grammar::OperandKind,
    spirv::{Decoration, Op},
};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
};

pub(super) struct Code<'a> {
    pub module: &'a Module<'a>,
    pub declarations: Vec<Line<'a>>,
    pub bodies: FxHashMap<u32, Vec<Line<'a>>>,
    /// Whether it has debug instructions of the kind that keeps line numbers in constants.
    pub has_debug_constants: bool,
    /// Every id, inside functions too.
    definitions: FxHashMap<u32, Instruction<'a>>,
    /// What each declaration and function is made of, whatever its id. Only a guide: they may collide.
    fingerprints: FxHashMap<u32, u64>,
}

pub(super) fn quick_hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a> Code<'a> {
    pub fn of(module: &'a Module<'a>) -> Self {
        let imports = module.declarations.iter().filter(|each| each.instruction.is(Op::ExtInstImport));
        let debug_sets: FxHashSet<_> = imports
            .filter_map(|each| each.id.filter(|_| is_debug_set(&text(&each.instruction.operands[1..]))))
            .collect();
        let is_code = |line: &Line| match line.instruction.op() {
            Some(Op::Line | Op::NoLine | Op::Nop) => false,
            Some(Op::ExtInstImport) => !line.id.is_some_and(|id| debug_sets.contains(&id)),
            Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                !line.instruction.operands.get(2).is_some_and(|set| debug_sets.contains(set))
            }
            _ => true,
        };

        let mut declarations = module.declarations.clone();
        let mut bodies: Vec<Vec<_>> = Vec::new();
        for function in &module.functions {
            bodies.push(
                function.instructions().map(|instruction| Line { id: instruction.result(), instruction }).collect(),
            );
        }
        let mut definitions = FxHashMap::default();
        for line in declarations.iter().chain(bodies.iter().flatten()) {
            if let Some(id) = line.id {
                definitions.entry(id).or_insert(line.instruction);
            }
        }
        for line in bodies.iter_mut().flatten().filter(|line| line.instruction.op().is_none()) {
            // A type and then an id that nothing else defines: that must be its result.
            if let [ty, id, ..] = *line.instruction.operands
                && module.declaration(ty).is_some()
                && (1..module.bound).contains(&id)
                && !definitions.contains_key(&id)
            {
                line.id = Some(id);
                definitions.insert(id, line.instruction);
            }
        }
        declarations.retain(is_code);
        bodies.iter_mut().for_each(|body| body.retain(is_code));

        let bodies = module.functions.iter().map(|function| function.id).zip(bodies).collect();
        let has_debug_constants = !debug_sets.is_empty();
        let mut code =
            Self { module, declarations, bodies, has_debug_constants, definitions, fingerprints: FxHashMap::default() };
        code.take_fingerprints();
        code
    }

    pub fn definition(&self, id: u32) -> Option<Line<'a>> {
        self.definitions.get(&id).map(|&instruction| Line { id: Some(id), instruction })
    }

    /// Its capabilities and extensions as assembly, without those that only debug information needs.
    pub fn requirements(&self) -> BTreeSet<String> {
        let capability = |&value: &u32| format!("OpCapability {}", enumerant(OperandKind::Capability, value));
        let extensions = self.module.extensions.iter().filter(|name| !NOTATION_EXTENSIONS.contains(&name.as_str()));
        self.module
            .capabilities
            .iter()
            .map(capability)
            .chain(extensions.map(|name| format!("OpExtension {name:?}")))
            .collect()
    }

    pub fn entry_points(&self) -> Vec<&'a EntryPoint<'a>> {
        let mut entries: Vec<_> = self.module.entry_points.iter().collect();
        entries.sort_by_key(|entry| (entry.model, &entry.name));
        entries
    }

    pub fn fingerprint(&self, id: u32) -> u64 {
        self.fingerprints.get(&id).copied().unwrap_or(0)
    }

    /// Visits all operands but the result. A word that could be an id is taken for one.
    pub fn walk(&self, line: Line<'a>, mut visit: impl FnMut(Operand<'a>)) {
        line.instruction.walk(self.case_words(line.instruction), |operand| match operand {
            Operand::Result(_) => {}
            Operand::Unknown(word) if Some(word) == line.id => {}
            other => visit(self.resolved(other)),
        });
    }

    /// Those of an id and its members, in an order that does not depend on the module's.
    pub fn annotations(&self, id: u32) -> Vec<&'a Annotation<'a>> {
        let is_code = |annotation: &&Annotation| {
            !matches!(annotation.decoration(), Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE))
        };
        let mut annotations: Vec<_> = self.module.all_annotations(id).iter().filter(is_code).collect();
        annotations.sort_by_cached_key(|annotation| {
            (annotation.member, annotation.body.operands.first(), self.annotation_hash(annotation))
        });
        annotations
    }

    pub fn walk_annotation(&self, annotation: &Annotation<'a>, mut visit: impl FnMut(Operand<'a>)) {
        annotation.walk(|operand| visit(self.resolved(operand)));
    }

    /// Hashes an instruction, with `meaning` in place of each id.
    pub fn line_hash(&self, line: Line<'a>, meaning: impl Fn(u32) -> u64) -> u64 {
        let mut hash = quick_hash(line.instruction.opcode);
        self.walk(line, |operand| hash = quick_hash((hash, operand_hash(operand, &meaning))));
        hash
    }

    fn annotation_hash(&self, annotation: &Annotation<'a>) -> u64 {
        let mut hash = quick_hash(annotation.member);
        let meaning = |id| self.fingerprint(id);
        self.walk_annotation(annotation, |operand| hash = quick_hash((hash, operand_hash(operand, meaning))));
        hash
    }

    fn resolved(&self, operand: Operand<'a>) -> Operand<'a> {
        match operand {
            Operand::Id(word) | Operand::Unknown(word) if self.definitions.contains_key(&word) => Operand::Id(word),
            Operand::Id(word) | Operand::Unknown(word) => Operand::Literal(word),
            other => other,
        }
    }

    fn case_words(&self, instruction: Instruction) -> usize {
        let selector_width = || {
            let selector = self.definitions.get(instruction.operands.first()?)?;
            self.definitions.get(selector.operands.first()?)?.operands.get(1).copied()
        };
        if instruction.is(Op::Switch) && selector_width() == Some(64) { 2 } else { 1 }
    }

    fn take_fingerprints(&mut self) {
        // A struct may come before or after a pointer that it holds, so neither order may show.
        let forward = self.declarations.iter().filter(|line| line.instruction.is(Op::TypeForwardPointer));
        let forward: FxHashSet<_> = forward.filter_map(|line| line.instruction.operands.first().copied()).collect();
        for &line in &self.declarations {
            let Some(id) = line.id else { continue };
            let is_type = line.instruction.op().is_some_and(Op::is_type);
            let content =
                self.line_hash(line, |id| if is_type && forward.contains(&id) { 0 } else { self.fingerprint(id) });
            let annotations = self.module.all_annotations(id).iter().filter(|each| !each.has_id_parameters());
            let annotations = annotations.map(|annotation| self.annotation_hash(annotation)).fold(0, u64::wrapping_add);
            self.fingerprints.insert(id, quick_hash((content, annotations)));
        }
        let body_hash = |body: &[Line<'a>]| {
            body.iter().fold(0, |hash, &line| quick_hash((hash, self.line_hash(line, |id| self.fingerprint(id)))))
        };
        let functions: Vec<_> = self.bodies.iter().map(|(&id, body)| (id, body_hash(body))).collect();
        self.fingerprints.extend(functions);
    }
}

fn operand_hash(operand: Operand, meaning: impl Fn(u32) -> u64) -> u64 {
    match operand {
        Operand::Id(id) | Operand::Result(id) => meaning(id),
        Operand::Literal(word) | Operand::Unknown(word) | Operand::Enumerant(_, word) => word.into(),
        Operand::Text(words) => quick_hash(words),
    }
}

/// Printing and breaking are "non-semantic" too, but they are things that the shader does.
fn is_debug_set(name: &str) -> bool {
    name.contains("DebugInfo")
}
