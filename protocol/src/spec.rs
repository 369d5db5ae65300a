//! What a user asks to have built.

use crate::{RequestSettings, WirePath};
use serde::{Deserialize, Serialize};
use shaderd_model::{Emit, Optimize, Stage, TargetEnv};
use std::collections::BTreeMap;

/// All that decides a plan, beside the files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildSpec {
    /// A folder or one shader, as the user spelled it.
    pub path: WirePath,
    /// The output folder, where the user chose it.
    pub out: Option<WirePath>,
    pub flags: Flags,
    pub working_dir: WirePath,
    pub settings: RequestSettings,
}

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
