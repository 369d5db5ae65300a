//! Attributes that naga takes on any declaration, and drops where they mean nothing.

use crate::{
    declarations::{Attribute, Declaration, extent},
    problem::Problem,
};
use naga::{Module, ScalarKind};

pub fn check(declaration: Declaration, module: &Module, problems: &mut Vec<Problem>) {
    for attribute in declaration.attributes() {
        let name = attribute.name();
        let (is_in_place, place) = match name {
            "id" => (declaration.keyword() == "override", "an `override`"),
            "group" | "binding" => (declaration.keyword() == "var", "a `var`"),
            "workgroup_size" => (declaration.attribute("compute").is_some(), "a `@compute` function"),
            _ => (declaration.keyword() == "fn", "a function"),
        };
        let problem = if !is_in_place {
            Problem::new(format!("`@{name}` belongs only on {place}")).with_help("remove the attribute")
        } else if name == "workgroup_size" && mixes_types(attribute, module) {
            Problem::new("the sizes in `@workgroup_size` mix `i32` and `u32`").with_help("give them one type")
        } else {
            continue;
        };
        problems.push(problem.at(extent(attribute.0).into()));
    }
}

/// Looks only at sizes that are a literal or a name.
fn mixes_types(workgroup_size: Attribute, module: &Module) -> bool {
    let arguments = workgroup_size.arguments();
    if arguments.len() == 1 || arguments.iter().any(|token| token.text == "(") {
        return false;
    }
    let kinds = arguments.split(|token| token.text == ",").filter_map(|size| match size {
        [literal] if literal.is_number() && literal.text.ends_with('u') => Some(ScalarKind::Uint),
        [literal] if literal.is_number() && literal.text.ends_with('i') => Some(ScalarKind::Sint),
        [name] => {
            let constants = module.constants.iter().map(|(_, constant)| (&constant.name, constant.ty));
            let overrides = module.overrides.iter().map(|(_, declared)| (&declared.name, declared.ty));
            let (_, ty) = constants.chain(overrides).find(|(declared, _)| declared.as_deref() == Some(name.text))?;
            module.types[ty].inner.scalar_kind()
        }
        _ => None,
    });
    let kinds: Vec<_> = kinds.collect();
    kinds.contains(&ScalarKind::Sint) && kinds.contains(&ScalarKind::Uint)
}
