//! An index of a module's declarations. Function bodies are only checked for being whole.

use crate::{Error, HEADER_WORDS, Instruction, Variable, instruction::text_word_count, text};
use rspirv::dr::ModuleHeader;
use rspirv::spirv::{Capability, Decoration, MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

/// Sixteen times what SPIR-V requires a consumer to accept.
const MAX_BOUND: u32 = 1 << 26;
/// Decoration groups multiply, so a small module could ask for billions.
const MAX_GROUP_WORDS: usize = 1 << 20;

#[derive(Default)]
pub struct Module<'a> {
    pub version: u32,
    pub bound: u32,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// Types, constants, variables and whatever else stands outside functions, in the module's order.
    pub declarations: Vec<Line<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Sorted by target, then member.
    annotations: Vec<Annotation<'a>>,
    names: FxHashMap<(u32, Option<u32>), &'a [u32]>,
    declaration_index: FxHashMap<u32, usize>,
    function_index: FxHashMap<u32, usize>,
}

pub struct EntryPoint<'a> {
    pub model: u32,
    pub function: u32,
    pub name: String,
    pub interface: &'a [u32],
}

/// An instruction and the id that it defines.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub id: Option<u32>,
    pub instruction: Instruction<'a>,
}

pub struct Function<'a> {
    pub id: u32,
    pub callees: Vec<u32>,
    words: &'a [u32],
}

/// A decoration, an execution mode, or an unknown instruction that seems to be one.
#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    target: u32,
    pub member: Option<u32>,
    /// With only the operands after the target and member.
    pub body: Instruction<'a>,
}

impl Annotation<'_> {
    pub fn is_execution_mode(&self) -> bool {
        self.body.is(Op::ExecutionMode) || self.body.is(Op::ExecutionModeId)
    }

    pub fn has_id_parameters(&self) -> bool {
        matches!(self.body.op(), Some(Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId))
    }

    pub fn decoration(&self) -> Option<Decoration> {
        let decorates = self.body.op().is_some() && !self.is_execution_mode();
        Decoration::from_u32(*self.body.operands.first().filter(|_| decorates)?)
    }

    pub fn parameter(&self) -> Option<u32> {
        self.body.operands.get(1).copied()
    }
}

impl<'a> Function<'a> {
    /// From `OpFunction` to `OpFunctionEnd`.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        Instruction::all(self.words)
    }
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self, Error> {
        let ModuleHeader { version, bound, .. } = header(words)?;
        let mut module = Self { version, bound, ..Self::default() };
        let mut groups = Vec::new();
        let mut position = HEADER_WORDS;
        while position < words.len() {
            let instruction = instruction_at(words, position)?;
            position += match instruction.op() {
                Some(Op::Function) => module.add_function(words, position)?,
                Some(Op::GroupDecorate | Op::GroupMemberDecorate) => {
                    groups.push(instruction);
                    instruction.word_count()
                }
                _ => module.add_global(instruction).map(|()| instruction.word_count())?,
            };
        }
        module.check_whole()?;
        module.place_unknown_instructions()?;
        module.sort_annotations();
        module.apply_groups(&groups)?;
        Ok(module)
    }

    pub fn version_text(&self) -> String {
        crate::version(self.version).to_string()
    }

    pub fn declaration(&self, id: u32) -> Option<Instruction<'a>> {
        self.declaration_index.get(&id).map(|&index| self.declarations[index].instruction)
    }

    pub fn expect_declaration(&self, id: u32) -> Result<Instruction<'a>, Error> {
        self.declaration(id).ok_or_else(|| Error::Malformed(format!("%{id} is used but never declared")))
    }

    pub fn is_declared_above(&self, id: u32, other: u32) -> bool {
        self.declaration_index.get(&id).zip(self.declaration_index.get(&other)).is_some_and(|(id, other)| id < other)
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.declarations.iter().filter_map(|declaration| Variable::of(declaration.instruction))
    }

    pub fn function(&self, id: u32) -> Option<&Function<'a>> {
        self.function_index.get(&id).map(|&index| &self.functions[index])
    }

    /// The debug name of an id or of its member; empty when there is none.
    pub fn name(&self, id: u32, member: Option<u32>) -> String {
        self.names.get(&(id, member)).map(|words| text(words)).unwrap_or_default()
    }

    /// Those of the id and of all its members.
    pub fn all_annotations(&self, id: u32) -> &[Annotation<'a>] {
        equal_range(&self.annotations, |annotation| annotation.target, id)
    }

    pub fn annotations(&self, id: u32, member: Option<u32>) -> &[Annotation<'a>] {
        equal_range(&self.annotations, |annotation| (annotation.target, annotation.member), (id, member))
    }

    pub fn decoration(&self, id: u32, member: Option<u32>, wanted: Decoration) -> Option<&Annotation<'a>> {
        self.annotations(id, member).iter().find(|annotation| annotation.decoration() == Some(wanted))
    }

    pub fn decoration_value(&self, id: u32, member: Option<u32>, wanted: Decoration) -> Option<u32> {
        self.decoration(id, member, wanted)?.parameter()
    }

    fn add_global(&mut self, instruction: Instruction<'a>) -> Result<(), Error> {
        match instruction.op() {
            Some(Op::Capability) => self.capabilities.extend(instruction.leading::<1>()?),
            Some(Op::Extension) => self.extensions.push(text(instruction.operands)),
            Some(Op::EntryPoint) => {
                let ([model, function], rest) = instruction.split()?;
                let interface = &rest[text_word_count(rest)..];
                self.entry_points.push(EntryPoint { model, function, name: text(rest), interface });
            }
            Some(Op::Name) => {
                let ([id], name) = instruction.split()?;
                self.names.insert((id, None), name);
            }
            Some(Op::MemberName) => {
                let ([id, member], name) = instruction.split()?;
                self.names.insert((id, Some(member)), name);
            }
            Some(Op::Decorate | Op::DecorateId | Op::DecorateString | Op::ExecutionMode | Op::ExecutionModeId) => {
                let ([target], operands) = instruction.split()?;
                self.annotations.push(Annotation {
                    target,
                    member: None,
                    body: Instruction { operands, ..instruction },
                });
            }
            Some(Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT) => {
                let ([target, member], operands) = instruction.split()?;
                let body = Instruction { operands, ..instruction };
                self.annotations.push(Annotation { target, member: Some(member), body });
            }
            Some(Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed) => {}
            Some(Op::Line | Op::NoLine | Op::Nop | Op::DecorationGroup) => {}
            Some(Op::FunctionEnd | Op::Label) => return Err(Error::Malformed("it has code outside a function".into())),
            _ => {
                self.declarations.push(Line { id: None, instruction });
                if let Some(id) = instruction.result() {
                    self.declare(id, self.declarations.len() - 1)?;
                }
            }
        }
        Ok(())
    }

    /// Gives the number of words that the function takes.
    fn add_function(&mut self, words: &'a [u32], start: usize) -> Result<usize, Error> {
        let header = instruction_at(words, start)?;
        let [_, id] = header.leading()?;
        self.check_new(id)?;
        let mut callees = Vec::new();
        let mut position = start + header.word_count();
        while position < words.len() {
            let instruction = instruction_at(words, position)?;
            position += instruction.word_count();
            if instruction.is(Op::FunctionCall) {
                callees.push(instruction.leading::<3>()?[2]);
            } else if instruction.is(Op::Function) {
                return Err(Error::Malformed(format!("function %{id} has no end")));
            } else if instruction.is(Op::FunctionEnd) {
                self.function_index.insert(id, self.functions.len());
                self.functions.push(Function { id, callees, words: &words[start..position] });
                return Ok(position - start);
            }
        }
        Err(Error::Truncated(format!("it ends inside function %{id}")))
    }

    fn is_new(&self, id: u32) -> bool {
        (1..self.bound).contains(&id) && !self.declaration_index.contains_key(&id) && self.function(id).is_none()
    }

    fn check_new(&self, id: u32) -> Result<(), Error> {
        match id {
            _ if self.is_new(id) => Ok(()),
            1.. if id < self.bound => Err(Error::Malformed(format!("%{id} is defined twice"))),
            _ => Err(Error::Malformed(format!("%{id} lies outside the id bound {}", self.bound))),
        }
    }

    fn declare(&mut self, id: u32, index: usize) -> Result<(), Error> {
        self.check_new(id)?;
        self.declarations[index].id = Some(id);
        self.declaration_index.insert(id, index);
        Ok(())
    }

    /// A module has no length field, so a cut between two instructions shows only in what is missing.
    fn check_whole(&self) -> Result<(), Error> {
        let has = |op| self.declarations.iter().any(|declaration| declaration.instruction.is(op));
        if !has(Op::MemoryModel) {
            return Err(Error::Truncated("it has no OpMemoryModel".into()));
        }
        let is_library = self.capabilities.contains(&(Capability::Linkage as u32));
        if self.entry_points.is_empty() && !is_library && !has(Op::GraphEntryPointARM) {
            return Err(Error::Truncated("it has no entry point".into()));
        }
        if let Some(entry) = self.entry_points.iter().find(|entry| self.function(entry.function).is_none()) {
            return Err(Error::Truncated(format!("the function of entry point `{}` is missing", entry.name)));
        }
        match self.functions.iter().flat_map(|function| &function.callees).find(|&&id| self.function(id).is_none()) {
            Some(id) => Err(Error::Truncated(format!("function %{id} is called but missing"))),
            None => Ok(()),
        }
    }

    /// Tells new types, constants and annotations apart by which of their first operands nothing else defines.
    fn place_unknown_instructions(&mut self) -> Result<(), Error> {
        for index in 0..self.declarations.len() {
            let instruction = self.declarations[index].instruction;
            let declared_above = |id| self.declaration_index.get(&id).is_some_and(|&other| other < index);
            match *instruction.operands {
                _ if instruction.op().is_some() => {}
                [id, ..] if self.is_new(id) => self.declare(id, index)?,
                [ty, id, ..] if declared_above(ty) && self.is_new(id) => self.declare(id, index)?,
                [target, ref operands @ ..] => {
                    let body = Instruction { operands, ..instruction };
                    self.annotations.push(Annotation { target, member: None, body });
                }
                [] => {}
            }
        }
        Ok(())
    }

    fn sort_annotations(&mut self) {
        self.annotations.sort_by_key(|annotation| (annotation.target, annotation.member));
    }

    fn apply_groups(&mut self, groups: &[Instruction]) -> Result<(), Error> {
        let mut applied = Vec::new();
        let mut words = 0;
        for instruction in groups {
            let ([group], targets) = instruction.split()?;
            for target in targets.chunks_exact(if instruction.is(Op::GroupMemberDecorate) { 2 } else { 1 }) {
                for annotation in self.annotations(group, None) {
                    words += annotation.body.word_count();
                    if words > MAX_GROUP_WORDS {
                        return Err(Error::TooComplex("its decoration groups apply too many decorations"));
                    }
                    applied.push(Annotation { target: target[0], member: target.get(1).copied(), ..*annotation });
                }
            }
        }
        if !applied.is_empty() {
            self.annotations.append(&mut applied);
            self.sort_annotations();
        }
        Ok(())
    }
}

pub(crate) fn header(words: &[u32]) -> Result<ModuleHeader, Error> {
    match *words {
        [] => Err(Error::Empty),
        [magic, ..] if magic != MAGIC_NUMBER => Err(Error::Foreign),
        [_, version, _, _, _, ..] if version & 0xffff_00ff != 0x0001_0000 => {
            Err(Error::Malformed(format!("{version:#010x} is not a SPIR-V version")))
        }
        [_, _, _, bound, _, ..] if bound == 0 || bound > MAX_BOUND => {
            Err(Error::Malformed(format!("its id bound {bound} is not between 1 and {MAX_BOUND}")))
        }
        [magic_number, version, generator, bound, reserved_word, ..] => {
            Ok(ModuleHeader { magic_number, version, generator, bound, reserved_word })
        }
        _ => Err(Error::Truncated("it ends inside the header".into())),
    }
}

pub(crate) fn instruction_at(words: &[u32], position: usize) -> Result<Instruction<'_>, Error> {
    Instruction::first(&words[position..]).ok_or_else(|| match words[position] >> 16 {
        0 => Error::Malformed(format!("the instruction at byte {} has a length of zero", position * 4)),
        _ => Error::Truncated(format!("it ends inside the instruction at byte {}", position * 4)),
    })
}

fn equal_range<T, Key: Ord>(sorted: &[T], key: impl Fn(&T) -> Key, wanted: Key) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}
