//! Between words and rspirv's data representation, with nothing lost on the way there and back.
//!
//! A word that has no type there is kept as a literal. An instruction that the grammar lacks is kept
//! as an `OpNop` with all its words as operands. No instruction changes its place, so one that fits
//! no section stays with the one before it.

use crate::{Error, HEADER_WORDS, Instruction, Operand, grammar::lookup, module::instruction_at, text};
use rspirv::{
    binary::Assemble,
    dr,
    grammar::OperandKind as Kind,
    spirv::{self, Op},
};
use rustc_hash::FxHashSet;

pub fn load(words: &[u32]) -> Result<dr::Module, Error> {
    let header = crate::module::header(words)?;
    let mut loader = Loader { module: dr::Module { header: Some(header), ..Default::default() }, ..Default::default() };
    let mut position = HEADER_WORDS;
    while position < words.len() {
        let instruction = instruction_at(words, position)?;
        position += instruction.word_count();
        let typed = loader.typed(instruction);
        loader.place(typed);
    }
    Ok(loader.module)
}

pub fn assemble(module: &dr::Module) -> Vec<u32> {
    let mut words = module.header.as_ref().map(Assemble::assemble).unwrap_or_default();
    for instruction in module.all_inst_iter() {
        if instruction.class.opcode == Op::Nop && !instruction.operands.is_empty() {
            instruction.operands.iter().for_each(|word| word.assemble_into(&mut words));
        } else {
            instruction.assemble_into(&mut words);
        }
    }
    words
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    #[default]
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Functions,
}

impl Section {
    fn of(op: Op) -> Self {
        match op {
            Op::Nop | Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel => Self::MemoryModel,
            Op::EntryPoint | Op::SamplerImageAddressingModeNV => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::Modes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::Processes,
            Op::Decorate | Op::DecorateId | Op::DecorateString => Self::Annotations,
            Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => Self::Annotations,
            Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate => Self::Annotations,
            Op::Function => Self::Functions,
            _ => Self::Globals,
        }
    }
}

#[derive(Default)]
struct Loader {
    module: dr::Module,
    section: Section,
    /// 64-bit integer types and their values, on which an `OpSwitch` has cases of two words.
    wide: FxHashSet<u32>,
}

impl Loader {
    fn typed(&mut self, instruction: Instruction) -> dr::Instruction {
        let Some(class) = lookup(instruction.opcode).filter(|class| class.opcode != Op::Nop) else {
            let words = instruction.words().map(dr::Operand::LiteralBit32);
            return dr::Instruction::new(Op::Nop, None, None, words.collect());
        };
        let (result_type, result_id) = (instruction.result_type(), instruction.result());
        let is_wide = |id: Option<&u32>| id.is_some_and(|id| self.wide.contains(id));
        let case_words = 1 + usize::from(instruction.is(Op::Switch) && is_wide(instruction.operands.first()));
        if is_wide(result_type.as_ref()) || instruction.is(Op::TypeInt) && instruction.operands.get(1) == Some(&64) {
            self.wide.extend(result_id);
        }

        let mut operands = Vec::with_capacity(instruction.operands.len());
        instruction.walk(case_words, |operand| push_typed(&mut operands, operand));
        operands.drain(..result_type.iter().chain(&result_id).count());
        if let (Op::ExtInst, Some(&dr::Operand::LiteralBit32(number))) = (class.opcode, operands.get(1)) {
            operands[1] = dr::Operand::LiteralExtInstInteger(number);
        }
        dr::Instruction { class, result_type, result_id, operands }
    }

    fn place(&mut self, instruction: dr::Instruction) {
        self.section = self.section.max(Section::of(instruction.class.opcode));
        let module = &mut self.module;
        let section = match self.section {
            Section::Capabilities => &mut module.capabilities,
            Section::Extensions => &mut module.extensions,
            Section::Imports => &mut module.ext_inst_imports,
            Section::MemoryModel if module.memory_model.is_none() => return module.memory_model = Some(instruction),
            Section::MemoryModel | Section::EntryPoints => &mut module.entry_points,
            Section::Modes => &mut module.execution_modes,
            Section::Sources => &mut module.debug_string_source,
            Section::Names => &mut module.debug_names,
            Section::Processes => &mut module.debug_module_processed,
            Section::Annotations => &mut module.annotations,
            Section::Globals => &mut module.types_global_values,
            Section::Functions => return place_in_function(&mut module.functions, instruction),
        };
        section.push(instruction);
    }
}

/// What stands between two functions, such as an `OpLine`, gets a function with no definition.
fn place_in_function(functions: &mut Vec<dr::Function>, instruction: dr::Instruction) {
    let op = instruction.class.opcode;
    if op == Op::Function || functions.last().is_none_or(|function| function.end.is_some()) {
        functions.push(dr::Function::default());
    }
    let function = functions.last_mut().expect("one was just added");
    match (op, function.blocks.last_mut()) {
        (Op::Function, _) => function.def = Some(instruction),
        (Op::FunctionEnd, _) => function.end = Some(instruction),
        (Op::Label, _) => function.blocks.push(dr::Block { label: Some(instruction), instructions: Vec::new() }),
        (_, Some(block)) => block.instructions.push(instruction),
        (_, None) => function.parameters.push(instruction),
    }
}

fn push_typed(operands: &mut Vec<dr::Operand>, operand: Operand) {
    match operand {
        Operand::Result(id) | Operand::Id(id) => operands.push(dr::Operand::IdRef(id)),
        Operand::Literal(word) | Operand::Unknown(word) => operands.push(dr::Operand::LiteralBit32(word)),
        Operand::Enumerant(kind, value) => {
            operands.push(typed_enumerant(kind, value).unwrap_or(dr::Operand::LiteralBit32(value)))
        }
        Operand::Text(words) => {
            let string = dr::Operand::LiteralString(text(words));
            // Embedded source need not be UTF-8.
            if string.assemble() == words {
                operands.push(string);
            } else {
                operands.extend(words.iter().copied().map(dr::Operand::LiteralBit32));
            }
        }
    }
}

fn typed_enumerant(kind: Kind, value: u32) -> Option<dr::Operand> {
    macro_rules! typed {
        (values: $($single:ident)*; masks: $($mask:ident)*) => {
            match kind {
                $(Kind::$single => spirv::$single::from_u32(value).map(dr::Operand::$single),)*
                $(Kind::$mask => spirv::$mask::from_bits(value).map(dr::Operand::$mask),)*
                Kind::LiteralSpecConstantOpInteger => Op::from_u32(value).map(dr::Operand::LiteralSpecConstantOpInteger),
                _ => None,
            }
        };
    }
    typed! {
        values: AccessQualifier AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel
            FPEncoding GroupOperation ImageFormat MemoryModel PackedVectorFormat SourceLanguage StorageClass;
        masks: FunctionControl ImageOperands LoopControl MemoryAccess SelectionControl
    }
}
