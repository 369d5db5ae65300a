//! Entry points, with their modes, inputs and outputs.

use super::{Extractor, ITEM_COST, constants::Constant, sorted_set, usage::Users};
use crate::{
    EntryPoint, Error, StageVariable,
    spirv::{self, Variable, enumerant},
};
use rspirv::{
    grammar::OperandKind,
    spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass},
};
use shaderd_model::Stage;

impl Extractor<'_> {
    pub(super) fn entry_points(
        &mut self,
        entries: &[&spirv::EntryPoint],
        users: &Users,
    ) -> Result<Vec<EntryPoint>, Error> {
        let builtin_size = self.builtin_workgroup_size()?;
        let mut entry_points = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            // A diff names each variable after its entry point.
            self.spend(entry.name.len().saturating_mul(entry.interface.len()))?;
            let stage = Stage::from_execution_model(entry.model);
            let (execution_modes, mut size) = self.modes(entry.function)?;
            if builtin_size.is_some() && matches!(stage, Some(Stage::Compute | Stage::Task | Stage::Mesh)) {
                size.clone_from(&builtin_size);
            }
            let specialization = size.as_ref().map(|size| size.each_ref().map(Constant::specialization));
            let is_used = |id| users.get(&id).is_some_and(|users| users.binary_search(&index).is_ok());
            entry_points.push(EntryPoint {
                name: entry.name.clone(),
                stage,
                execution_model: enumerant(OperandKind::ExecutionModel, entry.model),
                execution_modes,
                workgroup_size: size.map(|size| size.map(|axis| axis.value)),
                workgroup_size_specialization: specialization.filter(|axes| axes.iter().any(Option::is_some)),
                inputs: self.stage_variables(entry.interface, StorageClass::Input, is_used)?,
                outputs: self.stage_variables(entry.interface, StorageClass::Output, is_used)?,
            });
        }
        Ok(entry_points)
    }

    /// A constant that is decorated as the workgroup size outranks every execution mode.
    fn builtin_workgroup_size(&mut self) -> Result<Option<[Constant; 3]>, Error> {
        let module = self.module;
        let is_size =
            |&id: &u32| module.decoration_value(id, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let mut composites = module.declarations.iter().filter(|declaration| {
            use Op::*;
            matches!(
                declaration.instruction.op(),
                Some(
                    ConstantComposite
                        | SpecConstantComposite
                        | ConstantCompositeReplicateEXT
                        | SpecConstantCompositeReplicateEXT
                )
            )
        });
        let Some(id) = composites.find_map(|declaration| declaration.id.filter(is_size)) else { return Ok(None) };
        let [x, y, z] = [0, 1, 2].map(|axis| self.component(id, axis, 0));
        Ok(x?.zip(y?).zip(z?).map(|((x, y), z)| [x, y, z]))
    }

    /// The workgroup size, apart from the other modes.
    fn modes(&mut self, function: u32) -> Result<(Vec<String>, Option<[Constant; 3]>), Error> {
        let (mut modes, mut size) = (Vec::new(), None);
        for annotation in self.module.annotations(function, None) {
            self.spend(ITEM_COST)?;
            match *annotation.body.operands {
                _ if annotation.decoration().is_some() => {}
                [mode, x, y, z] if annotation.is_execution_mode() && mode == ExecutionMode::LocalSize as u32 => {
                    size = Some([x, y, z].map(Constant::literal));
                }
                [mode, x, y, z] if annotation.is_execution_mode() && mode == ExecutionMode::LocalSizeId as u32 => {
                    size = Some([self.constant(x, 0)?, self.constant(y, 0)?, self.constant(z, 0)?]);
                }
                _ => modes.push(self.annotation_text(annotation)?),
            }
        }
        Ok((sorted_set(modes), size))
    }

    fn stage_variables(
        &mut self,
        interface: &[u32],
        class: StorageClass,
        is_used: impl Fn(u32) -> bool,
    ) -> Result<Vec<StageVariable>, Error> {
        // Before SPIR-V 1.4 the list may repeat itself.
        let mut ids = interface.to_vec();
        ids.sort_unstable();
        ids.dedup();
        let mut variables = Vec::new();
        for id in ids {
            let variable = Variable::of(self.module.expect_declaration(id)?);
            if let Some(variable) = variable.filter(|variable| variable.class() == Some(class)) {
                let (name, ty) = self.name_and_type(variable)?;
                variables.push(StageVariable { name, qualifiers: self.qualifiers(id, None)?, used: is_used(id), ty });
            }
        }
        variables.sort_by(|a, b| a.slot(&self.structs).cmp(&b.slot(&self.structs)));
        Ok(variables)
    }
}
