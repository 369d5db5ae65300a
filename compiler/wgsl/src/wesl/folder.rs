//! Folders and manifests, read through [`Sources`] so that every look-up joins the key.

use crate::{problem::error_at, text::Place};
use serde::de::DeserializeOwned;
use shaderd_model::{Diagnostic, FileId, Lookup, Search, SourceFile, Sources};

#[derive(Clone)]
pub struct Folder {
    pub from: FileId,
    pub search: Search,
    pub prefix: String,
}

pub enum Failure {
    /// With the places that were tried.
    Absent(String),
    Unusable(String),
    BadManifest(Diagnostic),
}

impl Folder {
    pub fn beside(file: FileId) -> Self {
        Self { from: file, search: Search::Beside, prefix: String::new() }
    }

    /// The file's folder, or the nearest above it that has what is asked for.
    pub fn above(file: FileId) -> Self {
        Self { search: Search::Upward, ..Self::beside(file) }
    }

    pub fn of(search: Search) -> Self {
        Self { search, ..Self::beside(FileId::MAIN) }
    }

    pub fn join(&self, path: &str) -> Self {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let prefix = if matches!(path, "" | ".") { self.prefix.clone() } else { format!("{}{path}/", self.prefix) };
        Self { prefix, ..self.clone() }
    }

    pub fn find(&self, name: &str, sources: &mut dyn Sources) -> Result<Option<SourceFile>, Failure> {
        let lookup = Lookup { from: self.from, name: format!("{}{name}", self.prefix), search: self.search.clone() };
        sources.find(lookup).map_err(Failure::Unusable)
    }

    pub fn read_toml<T: DeserializeOwned>(
        &self,
        name: &str,
        sources: &mut dyn Sources,
    ) -> Result<Option<(FileId, T)>, Failure> {
        let Some(file) = self.find(name, sources)? else { return Ok(None) };
        let content = toml::from_str(&file.text).map_err(|error| {
            let place = Place { file: file.id, offset: error.span().map_or(0, |span| span.start) };
            let diagnostic = error_at(place, std::slice::from_ref(&file), error.message());
            Failure::BadManifest(
                diagnostic.with_help(format!("correct {name}, which says where this shader's imports are")),
            )
        })?;
        Ok(Some((file.id, content)))
    }
}
