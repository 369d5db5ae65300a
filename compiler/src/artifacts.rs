use serde::{Deserialize, Serialize};
use shaderd_model::{Caveats, Diagnostic, Emit, Refusal};

#[derive(Debug, Serialize, Deserialize)]
pub struct Compilation {
    pub diagnostics: Vec<Diagnostic>,
    pub outcome: Outcome,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    Built(Artifacts),
    /// The host knew the last checkpoint that it was asked about.
    Known,
    Failed,
    /// A header or library, which the request said to pass over.
    NoEntryPoint,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Artifacts {
    pub files: Vec<Artifact>,
    pub refusals: Vec<Refusal>,
    pub caveats: Caveats,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Artifact {
    /// Preprocessed text counts as GLSL.
    pub kind: Emit,
    /// Set where a target needs one file for each of several entry points.
    pub entry: Option<String>,
    /// The module's interface hash. That of a translation also covers its slots and names.
    pub interface: [u8; 32],
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Artifact {
    pub(crate) fn new(kind: Emit, interface: [u8; 32], bytes: impl Into<Vec<u8>>) -> Self {
        Self { kind, entry: None, interface, bytes: bytes.into() }
    }
}
