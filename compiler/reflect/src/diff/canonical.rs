//! Rewrites a module so that two are equal exactly when only ids, order and debug information differ.
//!
//! It starts at the entry points and numbers each id as it is first mentioned, which no
//! renumbering or reordering of declarations can affect.

use super::code::Code;
use crate::spirv::{Line, Operand, text};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

pub(super) struct Canonical {
    pub words: Vec<u32>,
    /// The declarations and functions, in the order in which they were first mentioned.
    pub globals: Vec<u32>,
}

/// Each operand is tagged, so that no sequence of words can be read in two ways.
#[repr(u32)]
enum Tag {
    Instruction,
    Annotation,
    Id,
    Word,
    Text,
    EntryPoint,
    Requirement,
}

struct Writer<'c, 'a> {
    code: &'c Code<'a>,
    form: Canonical,
    numbers: FxHashMap<u32, u32>,
    /// How many of the globals have been written.
    written: usize,
}

pub(super) fn forms(code: &[Code; 2]) -> [Canonical; 2] {
    let with_unused_constants = !code.iter().any(|code| code.has_debug_constants);
    code.each_ref().map(|code| {
        let form = Canonical { words: vec![code.module.version], globals: Vec::new() };
        let mut writer = Writer { code, form, numbers: FxHashMap::default(), written: 0 };
        writer.requirements();
        writer.entry_points();
        writer.unreached(with_unused_constants);
        writer.interface_lists();
        writer.form
    })
}

impl<'a> Writer<'_, 'a> {
    fn requirements(&mut self) {
        for requirement in self.code.requirements() {
            self.text(Tag::Requirement, &requirement);
        }
    }

    fn entry_points(&mut self) {
        for entry in self.code.entry_points() {
            self.text(Tag::EntryPoint, &entry.name);
            self.operand(Operand::Literal(entry.model));
            self.operand(Operand::Id(entry.function));
            self.flush();
        }
    }

    /// Last, because they are sets: only ids that have their numbers can be sorted.
    fn interface_lists(&mut self) {
        for entry in self.code.entry_points() {
            let mut listed: Vec<_> = entry.interface.iter().filter_map(|id| self.numbers.get(id).copied()).collect();
            listed.sort_unstable();
            listed.dedup();
            self.form.words.extend([Tag::EntryPoint as u32, listed.len() as u32]);
            self.form.words.append(&mut listed);
        }
    }

    fn unreached(&mut self, with_unused_constants: bool) {
        let code = self.code;
        // Two unused variables can be alike in all but the entry point that lists them.
        for entry in code.entry_points() {
            self.roots(entry.interface.iter().copied());
        }
        self.roots(code.module.functions.iter().map(|function| function.id));
        let mut without_result: Vec<_> = code.declarations.iter().copied().filter(|line| line.id.is_none()).collect();
        without_result.retain(|line| !line.instruction.is(Op::TypeForwardPointer));
        without_result.sort_by_cached_key(|&line| code.line_hash(line, |id| code.fingerprint(id)));
        for line in without_result {
            self.line(line);
            self.flush();
        }
        let counts = |line: &&Line| match line.instruction.op() {
            Some(Op::String | Op::ExtInstImport) => false,
            Some(op) if op.is_type() || op.is_constant() => {
                with_unused_constants || line.id.is_some_and(|id| op.is_constant() && !code.annotations(id).is_empty())
            }
            _ => true,
        };
        self.roots(code.declarations.iter().filter(counts).filter_map(|line| line.id));
    }

    fn roots(&mut self, ids: impl Iterator<Item = u32>) {
        let mut ids: Vec<_> = ids.collect();
        ids.sort_by_key(|&id| self.code.fingerprint(id));
        for id in ids {
            self.number(id);
            self.flush();
        }
    }

    /// Writes every global that has been mentioned.
    fn flush(&mut self) {
        while let Some(&id) = self.form.globals.get(self.written) {
            self.written += 1;
            match (self.code.bodies.get(&id), self.code.definition(id)) {
                (Some(body), _) => body.iter().for_each(|&line| self.line(line)),
                (None, Some(line)) => self.line(line),
                (None, None) => {}
            }
        }
    }

    fn line(&mut self, line: Line<'a>) {
        let code = self.code;
        self.form.words.extend([Tag::Instruction as u32, line.instruction.opcode]);
        code.walk(line, |operand| self.operand(operand));
        let Some(id) = line.id else { return };
        self.operand(Operand::Id(id));
        for annotation in code.annotations(id) {
            let kind = if annotation.decoration().is_some() { 0 } else { annotation.body.opcode };
            self.form.words.extend([Tag::Annotation as u32, kind, annotation.member.map_or(0, |n| n.wrapping_add(1))]);
            code.walk_annotation(annotation, |operand| self.operand(operand));
        }
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Id(id) | Operand::Result(id) => {
                let number = self.number(id);
                self.form.words.extend([Tag::Id as u32, number]);
            }
            Operand::Literal(word) | Operand::Unknown(word) | Operand::Enumerant(_, word) => {
                self.form.words.extend([Tag::Word as u32, word]);
            }
            Operand::Text(words) => self.text(Tag::Text, &text(words)),
        }
    }

    fn text(&mut self, tag: Tag, text: &str) {
        self.form.words.extend([tag as u32, text.len() as u32]);
        self.form.words.extend(text.bytes().map(u32::from));
    }

    fn number(&mut self, id: u32) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(id).or_insert_with(|| {
            if self.code.module.declaration(id).is_some() || self.code.bodies.contains_key(&id) {
                self.form.globals.push(id);
            }
            next
        })
    }
}
