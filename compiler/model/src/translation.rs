use serde::{Deserialize, Serialize};

/// How a shader is written in another shading language.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TranslationOptions {
    /// Negates `position.y` in every output, SPIR-V included.
    pub flip_y: bool,
}
