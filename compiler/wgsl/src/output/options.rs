//! Applies `--entry`, `--override` and `--flip-y` to WGSL text.

use super::flip;
use crate::{
    declarations::{Declaration, declarations, extent},
    lexer, overrides,
    problem::Problem,
    text::Edit,
    wesl::Names,
};
use naga::{Module, ScalarKind, ShaderStage, common::wgsl::TryToWgsl};
use shaderd_model::Options;
use std::collections::HashMap;

/// `module` is the IR of `source`, with its names restored.
pub fn edits(source: &str, module: &Module, names: &Names, options: &Options) -> Result<Vec<Edit>, Problem> {
    let flips = options.translation.flip_y;
    if options.entry.is_none() && options.overrides.is_empty() && !flips {
        return Ok(Vec::new());
    }
    let tokens: Vec<_> = lexer::tokens(source).collect();
    let values = values(module, options)?;
    let mut helpers = (1..).map(|count| format!("shaderd_flip_y_{count}")).filter(|name| !source.contains(name));
    let mut edits = Vec::new();
    for declaration in declarations(&tokens) {
        let name = names.restored(declaration.name());
        let replace = |with| Edit::replace(extent(declaration.tokens), with);
        if declaration.keyword() == "override" {
            edits.extend(values.get(name).map(|value| replace(format!("const {}: {value};", declaration.name()))));
        }
        let entry = module.entry_points.iter().find(|entry| entry.name == name && declaration.is_entry_point());
        match entry {
            Some(_) if options.entry.as_ref().is_some_and(|kept| kept != name) => edits.push(replace(String::new())),
            Some(entry) if flips && entry.stage == ShaderStage::Vertex => {
                edits.extend(flip::edits(source, declaration, entry, module, &helpers.next().unwrap_or_default()));
            }
            Some(entry) if flips && entry.stage == ShaderStage::Mesh => return Err(cannot_flip(declaration)),
            _ => {}
        }
    }
    Ok(edits)
}

/// `TYPE = VALUE` for each override that the user gave a value, by its name.
fn values<'a>(module: &'a Module, options: &Options) -> Result<HashMap<&'a str, String>, Problem> {
    let mut values = HashMap::new();
    for (name, text) in &options.overrides {
        let (_, value) = overrides::value(module, name, text)?;
        let Some((_, declared)) = overrides::find(module, name) else { continue };
        let scalar = module.types[declared.ty].inner.scalar().unwrap_or(naga::Scalar::F32);
        let literal = match scalar.kind {
            ScalarKind::Bool => (value != 0.0).to_string(),
            ScalarKind::Float => format!("{value:?}"),
            _ => value.to_string(),
        };
        let ty = scalar.to_wgsl_for_diagnostics();
        values.insert(declared.name.as_deref().unwrap_or_default(), format!("{ty} = {literal}"));
    }
    Ok(values)
}

fn cannot_flip(mesh_shader: Declaration) -> Problem {
    Problem::new("flip-y cannot adjust a mesh shader")
        .at(mesh_shader.body[1].range().into())
        .with_help("negate the position's `y` in the shader")
}
