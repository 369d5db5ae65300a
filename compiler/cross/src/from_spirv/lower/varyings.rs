//! WGSL passes only scalars and vectors between stages. So each block, array or matrix becomes a
//! private variable, copied from or to one varying for each location by a new entry function.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids, statement},
};
use spirv::{Decoration, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// Where the next part of a composite goes.
#[derive(Clone, Default)]
struct Place {
    name: String,
    location: u32,
    /// Interpolation and the like, each with its operands.
    decorations: Vec<Vec<Operand>>,
}

/// A composite's parts, down to the new variables.
enum Part {
    Varying { ty: Word, variable: Word },
    Composite { ty: Word, parts: Vec<Part> },
}

pub fn flatten_varyings(editor: &mut Editor) {
    let composites: Vec<_> =
        editor.module.types_global_values.iter().filter_map(|i| composite_varying(editor, i)).collect();
    let mut flattened = HashMap::new();
    for &(variable, class, ty) in &composites {
        let mut place = Place::default();
        refine(editor, &mut place, &[Operand::IdRef(variable)]);
        flattened.insert(variable, (class, flatten(editor, ty, class, &mut place)));
    }
    make_private(editor, flattened.keys().copied().collect());
    for index in 0..editor.module.entry_points.len() {
        wrap_entry_point(editor, index, &flattened);
    }
}

/// The class and location of each varying with this decoration, once they are flat.
pub fn varyings_with(editor: &Editor, decoration: Decoration) -> Vec<(StorageClass, u32)> {
    let varying = |variable: &Instruction| {
        let (&Operand::StorageClass(class), id) = variable.operands.first().zip(variable.result_id)? else {
            return None;
        };
        let mut place = Place::default();
        refine(editor, &mut place, &[Operand::IdRef(id)]);
        place.decorations.contains(&vec![Operand::Decoration(decoration)]).then_some((class, place.location))
    };
    let variables = editor.module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
    variables.filter_map(varying).collect()
}

/// The id, class and type of a variable that needs flattening.
fn composite_varying(editor: &Editor, variable: &Instruction) -> Option<(Word, StorageClass, Word)> {
    let pointer = editor.global(variable.result_type?).filter(|_| variable.class.opcode == Op::Variable)?;
    let [Operand::StorageClass(class @ (StorageClass::Input | StorageClass::Output)), Operand::IdRef(ty)] =
        pointer.operands[..]
    else {
        return None;
    };
    let id = variable.result_id?;
    let is_built_in = editor.module.annotations.iter().any(|annotation| {
        [Some(id), Some(ty)].contains(&first_id(annotation))
            && annotation.operands.contains(&Operand::Decoration(Decoration::BuiltIn))
    });
    (!is_built_in && editor.parts(ty).is_some()).then_some((id, class, ty))
}

/// Adds what the module says of `subject`, which is a variable, or a struct and a member's index.
fn refine(editor: &Editor, place: &mut Place, subject: &[Operand]) {
    for instruction in editor.module.debug_names.iter().chain(&editor.module.annotations) {
        match instruction.operands.strip_prefix(subject) {
            Some([Operand::LiteralString(name)]) => place.name.clone_from(name),
            Some([Operand::Decoration(Decoration::Location), Operand::LiteralBit32(at)]) => place.location = *at,
            Some(decoration @ [Operand::Decoration(_), ..]) => place.decorations.push(decoration.to_vec()),
            _ => {}
        }
    }
}

fn flatten(editor: &mut Editor, ty: Word, class: StorageClass, place: &mut Place) -> Part {
    let Some(types) = editor.parts(ty) else {
        return Part::Varying { ty, variable: add_varying(editor, ty, class, place) };
    };
    let parts = (0..).zip(types).map(|(index, part)| {
        let mut inner = place.clone();
        refine(editor, &mut inner, &[Operand::IdRef(ty), Operand::LiteralBit32(index)]);
        let part = flatten(editor, part, class, &mut inner);
        place.location = inner.location;
        part
    });
    Part::Composite { ty, parts: parts.collect() }
}

fn add_varying(editor: &mut Editor, ty: Word, class: StorageClass, place: &mut Place) -> Word {
    let pointer = editor.pointer_type(class, ty);
    let variable = editor.declare_new(Op::Variable, Some(pointer), vec![Operand::StorageClass(class)]);
    let about_it = |op, rest: &[Operand]| statement(op, [&[Operand::IdRef(variable)], rest].concat());
    let location = vec![Operand::Decoration(Decoration::Location), Operand::LiteralBit32(place.location)];
    let decorations = place.decorations.iter().chain([&location]);
    editor.module.annotations.extend(decorations.map(|decoration| about_it(Op::Decorate, decoration)));
    editor.module.debug_names.push(about_it(Op::Name, &[place.name.as_str().into()]));
    place.location += 1;
    variable
}

fn private_pointer(editor: &mut Editor, pointer: Option<Word>) -> Option<Word> {
    let pointee = editor.pointee(pointer?)?.1;
    Some(editor.pointer_type(StorageClass::Private, pointee))
}

fn make_private(editor: &mut Editor, mut pointers: HashSet<Word>) {
    // Members keep no location or interpolation, or naga would take their struct for a stage's output.
    editor.module.annotations.retain(|annotation| {
        let is_located_member = annotation.class.opcode == Op::MemberDecorate
            && annotation.operands.contains(&Operand::Decoration(Decoration::Location));
        !is_located_member && !first_id(annotation).is_some_and(|id| pointers.contains(&id))
    });
    for index in 0..editor.module.types_global_values.len() {
        let variable = &editor.module.types_global_values[index];
        if variable.result_id.is_some_and(|id| pointers.contains(&id)) {
            let pointer = private_pointer(editor, variable.result_type);
            let variable = &mut editor.module.types_global_values[index];
            variable.result_type = pointer;
            variable.operands[0] = Operand::StorageClass(StorageClass::Private);
        }
    }
    editor.rewrite_code(|editor, mut instruction, code| {
        let is_chain = matches!(instruction.class.opcode, Op::AccessChain | Op::InBoundsAccessChain);
        if is_chain && first_id(&instruction).is_some_and(|base| pointers.contains(&base)) {
            instruction.result_type = private_pointer(editor, instruction.result_type);
            pointers.extend(instruction.result_id);
        }
        code.push(instruction);
    });
}

fn wrap_entry_point(editor: &mut Editor, index: usize, flattened: &HashMap<Word, (StorageClass, Part)>) {
    let mut operands = editor.module.entry_points[index].operands.clone();
    let [_, Operand::IdRef(body), _, ref interface @ ..] = operands[..] else { return };
    let own: Vec<_> = interface.iter().filter_map(|id| flattened.get_key_value(&id.id_ref_any()?)).collect();
    if own.is_empty() {
        return;
    }
    // Before SPIR-V 1.4, an interface lists no private variables.
    if editor.module.header.as_ref().is_some_and(|header| header.version() < (1, 4)) {
        operands.retain(|operand| !operand.id_ref_any().is_some_and(|id| flattened.contains_key(&id)));
    }

    let (mut code, mut after) = (Vec::new(), Vec::new());
    for (&private, (class, part)) in own {
        if *class == StorageClass::Input {
            let value = gather(editor, &mut code, part, &mut operands);
            code.push(statement(Op::Store, ids([private, value])));
        } else {
            let value = editor.compute(&mut after, Op::Load, part.ty(), ids([private]));
            scatter(editor, &mut after, part, value, &mut operands);
        }
    }
    editor.call(&mut code, body);
    code.extend(after.into_iter().chain([statement(Op::Return, vec![])]));
    let wrapper = Operand::IdRef(editor.add_function(code));
    for mode in editor.module.execution_modes.iter_mut().filter(|mode| first_id(mode) == Some(body)) {
        mode.operands[0] = wrapper.clone();
    }
    operands[1] = wrapper;
    editor.module.entry_points[index].operands = operands;
}

fn gather(editor: &mut Editor, code: &mut Vec<Instruction>, part: &Part, interface: &mut Vec<Operand>) -> Word {
    match part {
        Part::Varying { ty, variable } => {
            interface.push(Operand::IdRef(*variable));
            editor.compute(code, Op::Load, *ty, ids([*variable]))
        }
        Part::Composite { ty, parts } => {
            let values = parts.iter().map(|part| Operand::IdRef(gather(editor, code, part, interface))).collect();
            editor.compute(code, Op::CompositeConstruct, *ty, values)
        }
    }
}

fn scatter(editor: &mut Editor, code: &mut Vec<Instruction>, part: &Part, value: Word, interface: &mut Vec<Operand>) {
    match part {
        Part::Varying { variable, .. } => {
            interface.push(Operand::IdRef(*variable));
            code.push(statement(Op::Store, ids([*variable, value])));
        }
        Part::Composite { parts, .. } => {
            for (index, part) in (0..).zip(parts) {
                let operands = vec![Operand::IdRef(value), Operand::LiteralBit32(index)];
                let inner = editor.compute(code, Op::CompositeExtract, part.ty(), operands);
                scatter(editor, code, part, inner, interface);
            }
        }
    }
}

impl Part {
    fn ty(&self) -> Word {
        let (Self::Varying { ty, .. } | Self::Composite { ty, .. }) = self;
        *ty
    }
}
