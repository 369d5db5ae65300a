//! Evaluates the constants that array lengths and workgroup sizes are made of.

use super::{Extractor, ITEM_COST, abridged, scalar};
use crate::{
    Error, Scalar, Specialization, SpecializationConstant,
    spirv::{Instruction, Operand, opcode_name},
};
use rspirv::spirv::{Decoration, Op};
use serde_json::Value;

const MAX_DEPTH: usize = 128;

#[derive(Clone, Default)]
pub(super) struct Constant {
    /// Its bits with every specialisation constant at its default, where it is a scalar that can be computed.
    pub value: Option<u64>,
    /// Says what it is without ids or names.
    pub text: String,
    scalar: Option<Scalar>,
    spec_id: Option<u32>,
    specialized: bool,
}

impl Constant {
    pub fn literal(value: u32) -> Self {
        Self { value: Some(value.into()), text: value.to_string(), ..Self::default() }
    }

    pub fn specialization(&self) -> Option<Specialization> {
        match self.spec_id {
            Some(id) => Some(Specialization::Constant(id)),
            None => self.specialized.then(|| Specialization::Expression(self.text.clone())),
        }
    }

    fn signed(&self) -> Option<i64> {
        Some(sign_extended(self.value?, self.scalar?))
    }
}

impl<'a> Extractor<'a> {
    /// In the module's order each finds its operands done, so a chain of any length needs no recursion.
    pub(super) fn evaluate_expressions(&mut self) -> Result<(), Error> {
        let expressions = self.module.declarations.iter().filter(|line| line.instruction.is(Op::SpecConstantOp));
        expressions.filter_map(|line| line.id).try_for_each(|id| self.constant(id, 0).map(drop))
    }

    pub(super) fn specialization_constants(&mut self) -> Result<Vec<SpecializationConstant>, Error> {
        let mut constants = Vec::new();
        for declaration in &self.module.declarations {
            let instruction = declaration.instruction;
            if let Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) = instruction.op() {
                let [ty, result] = instruction.leading()?;
                let constant = self.constant(result, 0)?;
                let Some(id) = constant.spec_id else { continue };
                let default = number(constant.value.unwrap_or(0), constant.scalar);
                let (name, ty) = (self.name(result, None)?, self.variable_type(ty)?);
                constants.push(SpecializationConstant { name, id, default, used: true, ty });
            }
        }
        constants.sort_by_key(|constant| constant.id);
        Ok(constants)
    }

    /// Also describes a declaration that is no constant, which then has no value.
    pub(super) fn constant(&mut self, id: u32, depth: usize) -> Result<Constant, Error> {
        self.spend(ITEM_COST / 4)?;
        if let Some(known) = self.constants.get(&id) {
            return Ok(known.clone());
        }
        if depth > MAX_DEPTH {
            return Err(Error::TooComplex("a declaration is made of itself, or nests too deeply"));
        }
        let instruction = self.module.expect_declaration(id)?;
        let scalar = instruction.result_type().and_then(|ty| scalar(self.module, ty));
        let plain = match (instruction.op(), instruction.operands) {
            (Some(Op::Constant | Op::SpecConstant), &[_, _, low]) => Some(u64::from(low)),
            (Some(Op::Constant | Op::SpecConstant), &[_, _, low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            (Some(Op::ConstantTrue | Op::SpecConstantTrue), _) => Some(1),
            (Some(Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull), _) => Some(0),
            _ => None,
        };
        let mut constant = match plain {
            Some(bits) => {
                let spec_id = self.module.decoration_value(id, None, Decoration::SpecId);
                let text = match spec_id {
                    Some(spec_id) => Specialization::Constant(spec_id).to_string(),
                    None => number(bits, scalar).to_string(),
                };
                Constant { value: Some(bits), text, scalar, spec_id, specialized: spec_id.is_some() }
            }
            None => Constant { scalar, ..self.compound(id, instruction, depth)? },
        };
        constant.value = constant.value.map(|bits| scalar.map_or(bits, |scalar| truncated(bits, scalar)));
        self.constants.insert(id, constant.clone());
        Ok(constant)
    }

    fn compound(&mut self, id: u32, instruction: Instruction<'a>, depth: usize) -> Result<Constant, Error> {
        let mut operands = Vec::new();
        instruction.walk(1, |operand| operands.push(operand));
        let mut parts = Vec::new();
        let mut arguments = Vec::new();
        for operand in operands.into_iter().skip(instruction.result_type().is_some().into()) {
            let operand = match operand {
                Operand::Unknown(word) if word == id => continue,
                Operand::Unknown(word) if self.module.is_declared_above(word, id) => Operand::Id(word),
                other => other,
            };
            parts.extend(self.operand_text(operand, depth)?);
            if let Operand::Id(argument) = operand {
                arguments.push(self.constants.get(&argument).cloned().unwrap_or_default());
            }
        }
        let specialized = arguments.iter().any(|argument| argument.specialized);
        let (head, value) = match (instruction.op(), instruction.operands) {
            (Some(Op::SpecConstantOp), &[_, _, opcode, ref rest @ ..]) => {
                if let (Some(Op::CompositeExtract), &[composite, index]) = (Op::from_u32(opcode), rest)
                    && let Some(component) = self.component(composite, index as usize, depth + 1)?
                {
                    return Ok(component);
                }
                (parts.remove(0), Op::from_u32(opcode).and_then(|op| evaluate(op, &arguments)))
            }
            _ => (opcode_name(instruction.opcode), None),
        };
        let text = abridged(format!("{head}({})", parts.join(", ")));
        Ok(Constant { value, text, specialized, ..Constant::default() })
    }

    /// One component of a composite that lists them.
    pub(super) fn component(&mut self, composite: u32, index: usize, depth: usize) -> Result<Option<Constant>, Error> {
        let instruction = self.module.expect_declaration(composite)?;
        let position = match instruction.op() {
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => index.saturating_add(2),
            Some(Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT) => 2,
            _ => return Ok(None),
        };
        instruction.operands.get(position).map(|&id| self.constant(id, depth)).transpose()
    }
}

fn evaluate(op: Op, arguments: &[Constant]) -> Option<u64> {
    let unsigned = |index: usize| arguments.get(index)?.value;
    let signed = |index: usize| arguments.get(index)?.signed();
    let shift = || u32::try_from(unsigned(1)?).ok();
    let a = unsigned(0)?;
    Some(match op {
        Op::UConvert | Op::Bitcast => a,
        Op::SConvert => signed(0)?.cast_unsigned(),
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::LogicalNot => (a == 0).into(),
        Op::IAdd => a.wrapping_add(unsigned(1)?),
        Op::ISub => a.wrapping_sub(unsigned(1)?),
        Op::IMul => a.wrapping_mul(unsigned(1)?),
        Op::UDiv => a.checked_div(unsigned(1)?)?,
        Op::UMod => a.checked_rem(unsigned(1)?)?,
        Op::SDiv => signed(0)?.checked_div(signed(1)?)?.cast_unsigned(),
        Op::SRem => signed(0)?.checked_rem(signed(1)?)?.cast_unsigned(),
        Op::SMod => {
            let (remainder, divisor) = (signed(0)?.checked_rem(signed(1)?)?, signed(1)?);
            let has_wrong_sign = remainder != 0 && (remainder < 0) != (divisor < 0);
            (if has_wrong_sign { remainder + divisor } else { remainder }).cast_unsigned()
        }
        Op::ShiftLeftLogical => a.checked_shl(shift()?)?,
        Op::ShiftRightLogical => a.checked_shr(shift()?)?,
        Op::ShiftRightArithmetic => signed(0)?.checked_shr(shift()?)?.cast_unsigned(),
        Op::BitwiseOr | Op::LogicalOr => a | unsigned(1)?,
        Op::BitwiseAnd | Op::LogicalAnd => a & unsigned(1)?,
        Op::BitwiseXor => a ^ unsigned(1)?,
        Op::Select => unsigned(if a != 0 { 1 } else { 2 })?,
        Op::IEqual | Op::LogicalEqual => (a == unsigned(1)?).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != unsigned(1)?).into(),
        Op::ULessThan => (a < unsigned(1)?).into(),
        Op::ULessThanEqual => (a <= unsigned(1)?).into(),
        Op::UGreaterThan => (a > unsigned(1)?).into(),
        Op::UGreaterThanEqual => (a >= unsigned(1)?).into(),
        Op::SLessThan => (signed(0)? < signed(1)?).into(),
        Op::SLessThanEqual => (signed(0)? <= signed(1)?).into(),
        Op::SGreaterThan => (signed(0)? > signed(1)?).into(),
        Op::SGreaterThanEqual => (signed(0)? >= signed(1)?).into(),
        _ => return None,
    })
}

fn truncated(bits: u64, scalar: Scalar) -> u64 {
    bits & u64::MAX >> (64 - scalar.size() * 8)
}

fn sign_extended(bits: u64, scalar: Scalar) -> i64 {
    let unused = 64 - scalar.size() * 8;
    (bits << unused).cast_signed() >> unused
}

/// The value that these bits have in this type; the bits in hexadecimal where JSON has no number for it.
pub(crate) fn number(bits: u64, scalar: Option<Scalar>) -> Value {
    // Through its shortest digits, so that 0.1 does not become 0.10000000149011612.
    let single = |value: f32| value.to_string().parse::<f64>().ok();
    let float = match scalar {
        Some(Scalar::Bool) => return (bits != 0).into(),
        Some(Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64) => return bits.into(),
        Some(scalar) if scalar.is_signed_integer() => return sign_extended(bits, scalar).into(),
        Some(Scalar::F16) => single(half::f16::from_bits(bits as u16).to_f32()),
        Some(Scalar::Bf16) => single(half::bf16::from_bits(bits as u16).to_f32()),
        Some(Scalar::F32) => single(f32::from_bits(bits as u32)),
        Some(Scalar::F64) => Some(f64::from_bits(bits)),
        _ => None,
    };
    float.and_then(serde_json::Number::from_f64).map_or_else(|| format!("{bits:#x}").into(), Value::Number)
}
