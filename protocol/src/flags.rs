use crate::WirePath;
use serde::{Deserialize, Serialize};
use shaderd_model::{Emit, Optimize, Stage, TargetEnv};
use std::collections::BTreeMap;

/// Compile flags as a user gave them. What is set here outranks `shaderd.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    pub defines: BTreeMap<String, String>,
    pub include: Vec<WirePath>,
    pub optimize: Option<Optimize>,
    pub debug: Option<bool>,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    pub overrides: BTreeMap<String, String>,
    pub target_env: Option<TargetEnv>,
    pub emit: Vec<Emit>,
    pub validate: Option<bool>,
    /// By the names in [`shaderd_model::TranslationOptions::SETTINGS`].
    pub translation: Vec<(String, String)>,
}

impl Flags {
    /// Whether the command line had any. `validate` comes from the settings.
    pub fn any_given(&self) -> bool {
        *self != Self { validate: self.validate, ..Self::default() }
    }
}
