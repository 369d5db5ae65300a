//! What an entry point's stage does not let it use.

use super::{extensions::FOR_WGPU, visit_statements};
use crate::problem::Problem;
use naga::{
    AddressSpace, Expression, GlobalVariable, ImageClass, Module, ShaderStage, Statement, StorageAccess, TypeInner,
};

pub fn check(module: &Module, problems: &mut Vec<Problem>) {
    for entry in &module.entry_points {
        let stage = match entry.stage {
            ShaderStage::Vertex => "a vertex shader",
            ShaderStage::Fragment => "a fragment shader",
            _ => continue,
        };
        let is_vertex = entry.stage == ShaderStage::Vertex;
        let mut report = |what: &str, span, help: &str| {
            let problem = Problem::new(format!("{stage} cannot use {what}, and `{}` does", entry.name));
            problems.push(problem.at(span).with_help(format!("{help}, or {FOR_WGPU}")));
        };
        let (mut pending, mut is_reached) = (vec![&entry.function], vec![false; module.functions.len()]);
        let mut reported = Vec::new();
        while let Some(function) = pending.pop() {
            for (mention, expression) in function.expressions.iter() {
                let &Expression::GlobalVariable(handle) = expression else { continue };
                let global = &module.global_variables[handle];
                let (what, help) = match global.space {
                    AddressSpace::WorkGroup => ("workgroup memory", "use it in a compute shader"),
                    _ if is_vertex && is_writable(global, module) => ("writable storage", "declare it as `read`"),
                    _ => continue,
                };
                if !reported.contains(&handle) {
                    reported.push(handle);
                    report(what, function.expressions.get_span(mention), help);
                }
            }
            visit_statements(&function.body, &mut |statement, span| match *statement {
                Statement::Call { function, .. } if !std::mem::replace(&mut is_reached[function.index()], true) => {
                    pending.push(&module.functions[function]);
                }
                Statement::SubgroupBallot { .. }
                | Statement::SubgroupGather { .. }
                | Statement::SubgroupCollectiveOperation { .. }
                    if is_vertex =>
                {
                    report("subgroup operations", span, "do without them");
                }
                _ => {}
            });
        }
    }
}

fn is_writable(global: &GlobalVariable, module: &Module) -> bool {
    match (global.space, &module.types[global.ty].inner) {
        (AddressSpace::Storage { access }, _)
        | (_, &TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }) => {
            access.contains(StorageAccess::STORE)
        }
        _ => false,
    }
}
