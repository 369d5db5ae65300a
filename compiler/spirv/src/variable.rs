use crate::Instruction;
use rspirv::spirv::{Op, StorageClass};

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: u32,
    pub pointer_type: u32,
    pub storage_class: u32,
    /// What an untyped variable says that it holds.
    pub untyped_data_type: Option<u32>,
}

impl Variable {
    pub fn of(instruction: Instruction) -> Option<Self> {
        let is_untyped = instruction.is(Op::UntypedVariableKHR);
        match *instruction.operands {
            [pointer_type, id, storage_class, ref rest @ ..] if is_untyped || instruction.is(Op::Variable) => {
                let untyped_data_type = rest.first().copied().filter(|_| is_untyped);
                Some(Self { id, pointer_type, storage_class, untyped_data_type })
            }
            _ => None,
        }
    }

    pub fn class(self) -> Option<StorageClass> {
        StorageClass::from_u32(self.storage_class)
    }

    /// Whether nothing outside the shader can see it.
    pub fn is_internal(self) -> bool {
        matches!(self.class(), Some(StorageClass::Private | StorageClass::Function | StorageClass::Workgroup))
    }
}
