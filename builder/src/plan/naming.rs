//! What a unit's outputs are called.

use super::unit::Unit;
use shaderd_commands::Format;
use shaderd_config::{Template, short_hash};
use shaderd_protocol::model::Emit;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

/// What most file systems allow.
const MAX_NAME_BYTES: usize = 255;
const KEPT_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Naming {
    /// `sky.frag.VARIANT.spv`.
    AfterSource,
    Template(Template),
    Recorded(Arc<Recorded>),
}

/// What a recorded command reads and writes.
#[derive(Debug, PartialEq)]
pub struct Recorded {
    /// As the command spells it, which debug information holds.
    pub source: PathBuf,
    pub output: PathBuf,
    pub kind: Emit,
    pub format: Format,
}

impl Unit {
    /// Relative to the output folder.
    pub fn output_name(&self, kind: Emit, entry: Option<&str>) -> PathBuf {
        let (stem, variant) = match &self.naming {
            Naming::AfterSource => (self.source.clone(), Some(&*self.variant.name).filter(|name| !name.is_empty())),
            Naming::Template(template) => (template.fill(&self.source, &self.variant.name, &self.recipe.options), None),
            Naming::Recorded(own) if own.kind == kind => return own.output.clone(),
            Naming::Recorded(own) if own.output.extension() == Some(own.kind.extension().as_ref()) => {
                (own.output.with_extension(""), None)
            }
            Naming::Recorded(own) => (own.output.clone(), None),
        };
        // An entry point's name comes from the shader, where assembly allows any text.
        let entry = entry.map(|entry| entry.replace('/', "_"));
        let short_name = stem.file_name().unwrap_or_default();
        let mut name = short_name.to_owned();
        for part in [variant, entry.as_deref()].into_iter().flatten() {
            name.extend([".", part].map(OsStr::new));
        }
        if name.len() + 1 + kind.extension().len() > MAX_NAME_BYTES {
            let start = short_name.to_string_lossy();
            name = format!("{}.{}", &start[..start.floor_char_boundary(KEPT_BYTES)], short_hash(&name)).into();
        }
        name.extend([".", kind.extension()].map(OsStr::new));
        stem.with_file_name(name)
    }
}
