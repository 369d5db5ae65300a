//! What a user asks to have built.

use crate::{RequestSettings, WirePath};
use serde::{Deserialize, Deserializer, Serialize};
use shaderd_model::{DebugInfo, Emit, GlslVersion, Optimize, Pass, SpirvVersion, Stage, TargetEnv, Toolchain};
use std::collections::BTreeMap;

/// All that decides a plan, beside the files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildSpec {
    /// A folder or one shader, as the user spelled it.
    pub path: WirePath,
    /// A recording to build, of which `path` is then the checkout.
    pub commands: Option<WirePath>,
    /// The output folder, where the user chose it. A recording may write there as well as in its checkout.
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
    pub passes: Option<Vec<Pass>>,
    #[serde(deserialize_with = "debug_level")]
    pub debug: Option<DebugInfo>,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    pub overrides: BTreeMap<String, String>,
    pub target_env: Option<TargetEnv>,
    #[serde(with = "as_text")]
    pub target_spv: Option<SpirvVersion>,
    #[serde(with = "as_text")]
    pub std: Option<GlslVersion>,
    pub preamble: Option<String>,
    pub auto_locations: Option<bool>,
    pub auto_bindings: Option<bool>,
    pub toolchain: Option<Toolchain>,
    pub warnings_as_errors: Option<bool>,
    pub output_name: Option<String>,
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

/// In JSON and TOML, also `true` or `false`.
pub fn debug_level<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<DebugInfo>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected true, false or \"source\"")]
    enum Level {
        Switch(bool),
        Named(DebugInfo),
    }
    if !deserializer.is_human_readable() {
        return Option::deserialize(deserializer);
    }
    let level = |level| match level {
        Level::Switch(on) => {
            if on {
                DebugInfo::Lines
            } else {
                DebugInfo::None
            }
        }
        Level::Named(level) => level,
    };
    Ok(Option::deserialize(deserializer)?.map(level))
}

/// As on the command line.
mod as_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
    use std::str::FromStr;

    pub fn serialize<S: Serializer>(value: &Option<impl ToString>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(ToString::to_string).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(from: D) -> Result<Option<T>, D::Error> {
        Option::<String>::deserialize(from)?.map(|text| text.parse().map_err(D::Error::custom)).transpose()
    }
}
