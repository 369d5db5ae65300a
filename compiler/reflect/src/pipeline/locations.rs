//! Matches the outputs of one stage with the inputs of the next, component by component.

use super::{Mismatch, Shader, quoted};
use crate::{EntryPoint, Qualifiers, Scalar, StageVariable, Struct, Type};
use shaderd_model::Stage;
use std::collections::BTreeMap;

/// Parts of one interface that are looked at. Devices have a few dozen locations.
const MAX_PARTS: usize = 4096;

/// A location, and a 32-bit component of it.
type Cell = (u64, u32);

#[derive(Clone, Copy, PartialEq)]
enum Rate {
    Vertex,
    Patch,
    Primitive,
}

/// A scalar, vector or matrix of some variable.
#[derive(Clone, Copy)]
struct Part<'a> {
    variable: &'a StageVariable,
    /// The nearest member that holds it.
    member: Option<&'a str>,
    ty: &'a Type,
    scalar: Scalar,
    rate: Rate,
}

struct Layout<'a> {
    structs: &'a [Struct],
    cells: BTreeMap<Cell, Part<'a>>,
    parts_left: usize,
}

pub(super) fn check(producers: &[&Shader], consumer: &Shader) -> Vec<Mismatch> {
    let mut offers = Vec::new();
    for producer in producers {
        offers.extend(producer.entry_points().map(|entry| (title(producer, entry), Layout::outputs(producer, entry))));
    }
    let mut fewest: Option<Vec<String>> = None;
    for entry in consumer.entry_points() {
        let (reader, inputs) = (title(consumer, entry), Layout::inputs(consumer, entry));
        for (writer, outputs) in &offers {
            let messages = compare(writer, outputs, &reader, &inputs);
            if messages.is_empty() {
                return Vec::new();
            }
            if fewest.as_ref().is_none_or(|fewest| messages.len() < fewest.len()) {
                fewest = Some(messages);
            }
        }
    }
    fewest.into_iter().flatten().map(|message| Mismatch { stage: consumer.file, message }).collect()
}

fn title(shader: &Shader, entry: &EntryPoint) -> String {
    match shader.reflection.entry_points.len() {
        1 => shader.file_name.to_owned(),
        _ => format!("{} (`{}`)", shader.file_name, entry.name),
    }
}

/// One message for each input that does not fit.
fn compare(writer: &str, outputs: &Layout, reader: &str, inputs: &Layout) -> Vec<String> {
    let mut reported: Vec<&StageVariable> = Vec::new();
    let mut messages = Vec::new();
    for (&(location, component), input) in &inputs.cells {
        let at_location = outputs.cells.range((location, 0)..=(location, u32::MAX)).next_back();
        let problem = match (outputs.cells.get(&(location, component)), at_location) {
            _ if reported.iter().any(|&known| std::ptr::eq(known, input.variable)) => continue,
            (Some(output), _) if output.scalar != input.scalar => format!("writes {} there", output.describe()),
            (Some(output), _) if output.rate != input.rate => {
                format!("writes it per {}, not per {}", output.rate.noun(), input.rate.noun())
            }
            (Some(_), _) => continue,
            (None, _) if outputs.parts_left == 0 => continue,
            (None, Some((_, output))) => {
                format!("writes only {} there, without component {component}", output.describe())
            }
            (None, None) => "does not write that location".to_owned(),
        };
        reported.push(input.variable);
        messages
            .push(format!("{reader} reads input {} at location {location}, but {writer} {problem}", input.describe()));
    }
    messages
}

impl Rate {
    fn of(qualifiers: &Qualifiers) -> Option<Self> {
        let marks = [("Patch", Self::Patch), ("PerPrimitiveEXT", Self::Primitive)];
        marks.into_iter().find(|(decoration, _)| qualifiers.has(decoration)).map(|mark| mark.1)
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Patch => "patch",
            Self::Primitive => "primitive",
        }
    }
}

impl Part<'_> {
    fn describe(&self) -> String {
        let names: Vec<_> = [&*self.variable.name].into_iter().chain(self.member).filter(|n| !n.is_empty()).collect();
        format!("{}({})", quoted(&names.join(".")), self.ty)
    }
}

impl<'a> Layout<'a> {
    fn new(shader: &Shader<'a>) -> Self {
        Self { structs: &shader.reflection.structs, cells: BTreeMap::new(), parts_left: MAX_PARTS }
    }

    /// Only those that the code reads: the value of any other does not matter.
    fn inputs(shader: &Shader<'a>, entry: &'a EntryPoint) -> Self {
        let mut layout = Self::new(shader);
        for input in entry.inputs.iter().filter(|input| input.used) {
            let is_arrayed = match shader.stage {
                Stage::TessControl | Stage::TessEvaluation | Stage::Geometry => !layout.is_marked(input, "Patch"),
                _ => layout.is_marked(input, "PerVertexKHR"),
            };
            layout.add_variable(input, is_arrayed);
        }
        layout
    }

    fn outputs(shader: &Shader<'a>, entry: &'a EntryPoint) -> Self {
        let mut layout = Self::new(shader);
        for input in &entry.inputs {
            if layout.is_marked(input, "PassthroughNV") {
                layout.add_variable(input, true);
            }
        }
        for output in &entry.outputs {
            let is_arrayed =
                matches!(shader.stage, Stage::TessControl | Stage::Mesh) && !layout.is_marked(output, "Patch");
            layout.add_variable(output, is_arrayed);
        }
        layout
    }

    /// Whether the variable or the members of its block have this decoration.
    fn is_marked(&self, variable: &StageVariable, decoration: &str) -> bool {
        let first = variable.ty.struct_index().and_then(|index| self.structs.get(index)?.members.first());
        variable.qualifiers.has(decoration) || first.is_some_and(|member| member.qualifiers.has(decoration))
    }

    /// An arrayed variable has one element for each vertex, and those take no locations of their own.
    fn add_variable(&mut self, variable: &'a StageVariable, is_arrayed: bool) {
        let ty = if is_arrayed { element(&variable.ty) } else { &variable.ty };
        let rate = Rate::of(&variable.qualifiers).unwrap_or(Rate::Vertex);
        if variable.slot(self.structs).builtin.is_none() {
            self.add_qualified(
                Part { variable, member: None, ty, scalar: Scalar::F32, rate },
                &variable.qualifiers,
                &mut None,
            );
        }
    }

    fn add_qualified(&mut self, part: Part<'a>, qualifiers: &Qualifiers, next: &mut Option<u64>) {
        *next = qualifiers.location.map(u64::from).or(*next);
        let ty = if qualifiers.has("PerViewNV") { element(part.ty) } else { part.ty };
        let rate = Rate::of(qualifiers).unwrap_or(part.rate);
        self.add(Part { ty, rate, ..part }, qualifiers.component.unwrap_or(0) % 4, next);
    }

    /// Places a value at location `next`, and moves that past it.
    fn add(&mut self, part: Part<'a>, component: u32, next: &mut Option<u64>) {
        if self.parts_left == 0 {
            return;
        }
        self.parts_left -= 1;
        let (scalar, vectors, length) = match *part.ty {
            Type::Scalar { scalar } => (scalar, 1, 1),
            Type::Vector { scalar, components } => (scalar, 1, components),
            Type::Matrix { scalar, columns, rows, .. } => (scalar, columns, rows),
            Type::Pointer { .. } => (Scalar::U64, 1, 1),
            Type::Array { ref element, length, .. } => {
                for _ in 0..length.unwrap_or(1).min(self.parts_left as u64) {
                    self.add(Part { ty: element, ..part }, component, next);
                }
                return;
            }
            Type::Struct { index } => {
                for member in self.structs.get(index).into_iter().flat_map(|each| &each.members).take(self.parts_left) {
                    let part = Part { member: Some(&member.name), ty: &member.ty, ..part };
                    self.add_qualified(part, &member.qualifiers, next);
                }
                return;
            }
            _ => return,
        };
        let Some(location) = next else { return };
        // A 64-bit number takes two components, and a long vector of them spills into the next location.
        let end = component + length.min(4) * scalar.size().div_ceil(4);
        for _ in 0..vectors.min(4) {
            for cell in component..end {
                self.cells.insert((*location + u64::from(cell / 4), cell % 4), Part { scalar, ..part });
            }
            *location += u64::from(end.div_ceil(4));
        }
    }
}

fn element(ty: &Type) -> &Type {
    match ty {
        Type::Array { element, .. } => element,
        other => other,
    }
}
