//! Matches the pipelines of `shaderd.toml` with a plan's units.

use crate::document::Error;
use crate::project::Project;
use crate::unit::Unit;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

/// Units that must fit together, by their places in [`Plan::units`](crate::Plan::units).
#[derive(Debug)]
pub struct Pipeline {
    pub name: String,
    pub units: Vec<usize>,
}

/// One check for each variant name. A shader with no variant of that name takes part as it is.
pub fn pipelines(project: &Project, units: &[Unit]) -> Result<Vec<Pipeline>, Error> {
    let mut by_source: HashMap<PathBuf, HashMap<&str, usize>> = HashMap::new();
    for (index, unit) in units.iter().enumerate().filter(|_| !project.pipelines.is_empty()) {
        by_source.entry(project.prefix.join(&unit.source)).or_default().insert(&unit.variant, index);
    }
    let mut checks = Vec::new();
    for table in &project.pipelines {
        let mut members = Vec::new();
        for shader in &table.shaders {
            let path = shader.get_ref().strip_prefix(".").unwrap_or(shader.get_ref());
            match by_source.get(path) {
                Some(variants) => members.push(variants),
                // It lies outside the part of the project being built.
                None if !path.starts_with(&project.prefix) => {}
                None => {
                    let names: Vec<_> = by_source.keys().filter_map(|path| path.to_str()).collect();
                    let error = project
                        .document
                        .error(shader.span(), format_args!("`{}` is not one of the project's shaders", path.display()));
                    let nearest = crate::document::nearest(&path.to_string_lossy(), names.into_iter());
                    return Err(error.with_help(
                        nearest.map_or("check the path".to_owned(), |name| format!("did you mean `{name}`?")),
                    ));
                }
            }
        }
        let names: BTreeSet<&str> = members.iter().flat_map(|variants| variants.keys().copied()).collect();
        for name in names.into_iter().filter(|_| members.len() == table.shaders.len()) {
            let units =
                members.iter().map(|variants| variants.get(name).or(variants.get("")).copied()).collect::<Option<_>>();
            checks.extend(units.map(|units| Pipeline { name: table.name.clone(), units }));
        }
    }
    Ok(checks)
}
