//! Shows the changed functions of two modules as assembly.

use super::{
    Change,
    align::{Row, align},
    canonical::Canonical,
    code::{Code, quick_hash},
    labels::{IdPair, Labels, debug_label},
    unified::{self, TextRow},
};
use crate::spirv::{Line, Operand, enumerant, opcode_name, text};
use rspirv::{
    grammar::{OperandKind, ext_inst_table},
    spirv::Op,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

struct Listing<'c, 'a> {
    code: &'c [Code<'a>; 2],
    labels: Labels,
}

pub(super) fn changes(code: &[Code; 2], canonical: &[Canonical; 2], change: Change) -> String {
    let (labels, pairs) = Labels::of_globals(code, canonical);
    let mut listing = Listing { code, labels };
    let is_function =
        |pair: &IdPair| (0..2).any(|side| pair[side].is_some_and(|id| code[side].bodies.contains_key(&id)));
    let (functions, declarations): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_function);

    let mut bodies = String::new();
    for pair in functions {
        let title = (0..2).find_map(|side| listing.labels.get(side, pair[side]?)).unwrap_or_default().to_owned();
        unified::write(&title, &listing.function(pair), &mut bodies);
    }
    // An interface change is told in words. A new constant shows where it is used, if it is.
    let mut out = String::new();
    if change == Change::Code {
        let shown = declarations.into_iter().filter(|pair| bodies.is_empty() || pair.iter().all(Option::is_some));
        let mut rows = listing.preamble();
        rows.extend(shown.map(|pair| [0, 1].map(|side| Some(listing.line(side, code[side].definition(pair[side]?)?)))));
        rows.retain(|row| row[0] != row[1]);
        unified::write("declarations", &rows, &mut out);
    }
    out + &bodies
}

impl<'a> Listing<'_, 'a> {
    /// What stands outside functions and has no id.
    fn preamble(&self) -> Vec<TextRow> {
        let [before, after] = [0, 1].map(|side| {
            let code = &self.code[side];
            let mut lines = code.requirements();
            lines.insert(format!("; Version: {}", code.module.version_text()));
            let without_result = code.declarations.iter().filter(|line| line.id.is_none());
            lines.extend(without_result.map(|&line| self.line(side, line)));
            for entry in &code.module.entry_points {
                let label = |&id| format!(" %{}", self.labels.get(side, id).unwrap_or("?"));
                let listed: BTreeSet<_> = entry.interface.iter().map(label).collect();
                let model = enumerant(OperandKind::ExecutionModel, entry.model);
                let (function, listed) = (label(&entry.function), String::from_iter(listed));
                lines.insert(format!("OpEntryPoint {model}{function} {:?}{listed}", entry.name));
            }
            lines
        });
        let removed = before.difference(&after).map(|line| [Some(line.clone()), None]);
        removed.chain(after.difference(&before).map(|line| [None, Some(line.clone())])).collect()
    }

    fn function(&mut self, pair: IdPair) -> Vec<TextRow> {
        let code = self.code;
        let bodies =
            [0, 1].map(|side| pair[side].and_then(|id| code[side].bodies.get(&id)).map_or(&[][..], |body| body));
        let rows = self.aligned(bodies);
        let lines = |row: &Row| [0, 1].map(|side| row[side].map(|index| bodies[side][index]));

        let mut numbered = 0;
        for row in &rows {
            let ids = lines(row).map(|line| line.filter(|line| !line.instruction.is(Op::Function))?.id);
            if let Some(name) = (0..2).find_map(|side| debug_label(&code[side], ids[side]?)) {
                self.labels.assign(ids, &name);
            } else if ids != [None, None] {
                numbered += 1;
                self.labels.set(ids, &numbered.to_string());
            }
        }
        rows.iter().map(|row| [0, 1].map(|side| lines(row)[side].map(|line| self.line(side, line)))).collect()
    }

    /// An instruction whose operands changed keeps its place, so that the change does not spread to its users.
    fn aligned(&self, bodies: [&[Line<'a>]; 2]) -> Vec<Row> {
        let [before, after] = [0, 1].map(|side| {
            let (code, body) = (&self.code[side], bodies[side]);
            let global = |id| self.labels.get(side, id).map_or(0, quick_hash);
            let own: Vec<_> = body.iter().map(|&line| code.line_hash(line, global)).collect();
            let mut locals = FxHashMap::default();
            for (line, own) in body.iter().zip(&own) {
                locals.extend(line.id.map(|id| (id, quick_hash((own, code.module.name(id, None))))));
            }
            let origin = |id| locals.get(&id).copied().unwrap_or_else(|| global(id));
            let with_origins = body.iter().map(|&line| quick_hash((code.line_hash(line, origin), line.id.map(origin))));
            let kind = |line: &Line| quick_hash((line.instruction.opcode, line.instruction.result_type().map(global)));
            let result = |line: &Line| match line.instruction.result_type() {
                Some(ty) => global(ty),
                None => line.instruction.opcode.into(),
            };
            [with_origins.collect(), own, body.iter().map(kind).collect(), body.iter().map(result).collect()]
        });
        align(&before.into_iter().zip(after).map(Into::into).collect::<Vec<_>>())
    }

    /// One instruction, with its annotations in a comment.
    fn line(&self, side: usize, line: Line<'a>) -> String {
        let code = &self.code[side];
        let mut out = String::new();
        if let Some(id) = line.id {
            out.extend(["%", self.labels.get(side, id).unwrap_or("?"), " = "]);
        }
        out.push_str(&opcode_name(line.instruction.opcode));
        let extended = self.extended_name(side, line);
        code.walk(line, |operand| match (operand, extended) {
            (Operand::Literal(_), Some(name)) => out.extend([" ", name]),
            _ => self.operand(side, operand, &mut out),
        });
        for annotation in line.id.map(|id| code.annotations(id)).unwrap_or_default() {
            out.push_str(" ;");
            out.extend(annotation.member.map(|member| format!(" member {member}")));
            code.walk_annotation(annotation, |operand| self.operand(side, operand, &mut out));
        }
        out
    }

    fn extended_name(&self, side: usize, line: Line) -> Option<&'static str> {
        let [_, _, set, number] = line.instruction.is(Op::ExtInst).then(|| line.instruction.leading().ok())??;
        // The names of sets are short, and this runs for every use of one.
        let name = self.code[side].module.declaration(set)?.operands.get(1..).filter(|name| name.len() < 16)?;
        Some(ext_inst_table(&text(name))?.lookup_opcode(number)?.opname)
    }

    fn operand(&self, side: usize, operand: Operand, out: &mut String) {
        out.push(' ');
        match operand {
            Operand::Id(id) | Operand::Result(id) => out.extend(["%", self.labels.get(side, id).unwrap_or("?")]),
            Operand::Literal(word) | Operand::Unknown(word) => out.push_str(&word.to_string()),
            Operand::Text(words) => out.push_str(&format!("{:?}", text(words))),
            Operand::Enumerant(kind, value) => out.push_str(&enumerant(kind, value)),
        }
    }
}
