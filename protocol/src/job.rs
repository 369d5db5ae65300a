//! The one kind of work that every verb and drop-in asks for.

use crate::{ByteBuf, Hash, WirePath};
use serde::{Deserialize, Serialize};
use shaderd_model::{Cause, Caveats, Emit, Language, Options, Severity};
use std::path::{Path, PathBuf};
use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

/// How to compile a source. Many jobs share one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub options: Arc<Options>,
    pub include_dirs: Vec<WirePath>,
    /// The folder of `shaderd.toml`.
    pub project: WirePath,
    /// The folder of each WESL package.
    pub packages: BTreeMap<String, WirePath>,
    /// The folder that paths are spelled from, in place of the request's. It need not exist.
    pub folder: Option<WirePath>,
    /// The project and the user's include folders, outside which messages quote only shaders and headers.
    /// Empty for a drop-in, which quotes what the real compiler would.
    pub quotable: Vec<WirePath>,
    pub warnings: Warnings,
}

/// Of several flags, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Warnings {
    #[default]
    Shown,
    AsErrors,
    Hidden,
}

impl Recipe {
    /// Where to read a path that a job spells.
    pub fn locate<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        self.folder.as_deref().map_or(path.into(), |folder| step_from(folder, path).into())
    }
}

/// Joins, and takes the path's leading `..` off the folder. The system cannot step out of a folder that is not there.
pub fn step_from(mut folder: &Path, mut path: &Path) -> PathBuf {
    path = path.strip_prefix(".").unwrap_or(path);
    while let (Ok(rest), Some(parent)) = (path.strip_prefix(".."), folder.parent()) {
        (path, folder) = (rest, parent);
    }
    folder.join(path)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// As the user spelled it, from the request's working folder.
    pub source: WirePath,
    /// The source's bytes, where the client read them.
    pub content: Option<ByteBuf>,
    pub language: Language,
    pub recipe: Arc<Recipe>,
    /// Tells apart the histories of one source's variants.
    pub variant: String,
    pub skip_libraries: bool,
    /// The outputs whose bytes to send.
    pub want: Vec<Emit>,
    /// Hashes of outputs that the client has, whose bytes are not sent.
    pub have: Vec<(Emit, Hash)>,
    /// Sends the reflection whenever it sends other bytes.
    pub reflect_changes: bool,
    pub list_inputs: bool,
}

impl Job {
    /// A job that reads `source` and sends back its SPIR-V.
    pub fn new(source: impl Into<WirePath>, language: Language, recipe: Arc<Recipe>) -> Self {
        Self {
            source: source.into(),
            content: None,
            language,
            recipe,
            variant: String::new(),
            skip_libraries: false,
            want: vec![Emit::Spirv],
            have: Vec::new(),
            reflect_changes: false,
            list_inputs: false,
        }
    }
}

/// The key that ended a job early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    Inputs,
    Tokens,
    Unoptimized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Hit(Tier),
    Compiled,
    Failed,
    /// A header, or WGSL with no entry point.
    PassedOver,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobResult {
    pub outcome: Outcome,
    pub outputs: Vec<Output>,
    /// An error beside outputs is about one target, which alone failed.
    pub diagnostics: Vec<Message>,
    /// The source first. Filled where the job asked.
    pub inputs: Vec<WirePath>,
    /// Paths that look-ups tried in vain. Filled with `inputs`.
    pub absent: Vec<WirePath>,
    pub caveats: Caveats,
}

impl JobResult {
    pub fn without_outputs(outcome: Outcome, diagnostics: Vec<Message>) -> Self {
        let (outputs, inputs, absent) = Default::default();
        Self { outcome, outputs, diagnostics, inputs, absent, caveats: Caveats::default() }
    }

    /// For a source that could not be used at all.
    pub fn failed(source: &WirePath, reason: impl Into<String>) -> Self {
        let errors = vec![Message::error(&**source, reason)];
        Self { inputs: vec![source.clone()], ..Self::without_outputs(Outcome::Failed, errors) }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|message| message.severity == Severity::Error)
    }

    pub fn output(&self, kind: Emit) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind == kind)
    }

    pub fn bytes(&self, kind: Emit) -> Option<&[u8]> {
        Some(self.output(kind)?.bytes.as_ref()?)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub kind: Emit,
    /// Set where a target needs one file for each of several entry points.
    pub entry: Option<String>,
    pub hash: Hash,
    /// Equal where one output can replace another under the same layouts and slots.
    pub interface: Hash,
    pub bytes: Option<ByteBuf>,
}

/// A diagnostic with the caller's own paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub file: WirePath,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub source_line: Option<String>,
    /// The files through which `file` was reached, nearest first.
    pub included_from: Vec<WirePath>,
    /// Set where only this output failed.
    pub target: Option<Emit>,
    #[serde(default)]
    pub cause: Cause,
}

impl Message {
    /// `file:line: message`, without the message's details.
    pub fn one_line(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.file.display(), self.message.lines().next().unwrap_or_default())
    }

    pub fn error(file: impl Into<WirePath>, message: impl Into<String>) -> Self {
        Self { file: file.into(), message: message.into(), ..Self::default() }
    }
}
