//! Matches the pipelines of `shaderd.toml` with a plan's units.

use super::unit::Unit;
use shaderd_config::{Error, Project};
use std::collections::HashMap;
use std::path::PathBuf;

/// Shaders that must fit together.
#[derive(Debug)]
pub struct Pipeline {
    pub name: String,
    /// For each shader, the places of its variants in [`Plan::units`](super::Plan::units).
    pub(crate) shaders: Vec<Vec<usize>>,
}

pub fn pipelines(project: &Project, units: &mut [Unit]) -> Result<Vec<Pipeline>, Error> {
    let mut by_source: HashMap<PathBuf, Vec<usize>> = HashMap::new();
    for (index, unit) in units.iter().enumerate().filter(|_| !project.pipelines.is_empty()) {
        by_source.entry(project.prefix.join(&unit.source)).or_default().push(index);
    }
    let mut pipelines = Vec::new();
    'tables: for table in &project.pipelines {
        let mut shaders: Vec<Vec<usize>> = Vec::new();
        for shader in &table.shaders {
            let path = shader.get_ref().strip_prefix(".").unwrap_or(shader.get_ref());
            match by_source.get(path) {
                Some(variants) => shaders.push(variants.clone()),
                // It lies outside the part of the project being built.
                None if !path.starts_with(&project.prefix) => continue 'tables,
                None => {
                    let error = project
                        .document
                        .error(shader.span(), format_args!("`{}` is not one of the project's shaders", path.display()));
                    return Err(
                        error.suggesting(&path.to_string_lossy(), by_source.keys().filter_map(|path| path.to_str()))
                    );
                }
            }
        }
        shaders.iter().flatten().for_each(|&place| units[place].is_in_pipeline = true);
        pipelines.push(Pipeline { name: table.name.clone(), shaders });
    }
    Ok(pipelines)
}
