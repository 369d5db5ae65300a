//! Compile options as one table of `shaderd.toml`, or the flags, give them. Later layers win.

use serde::{Deserialize, Deserializer};
use shaderd_protocol::model::{DebugInfo, Emit, Optimize, Options, Stage, TargetEnv, TranslationOptions};
use shaderd_protocol::{Flags, Recipe};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected text, a number, true or false")]
pub enum Scalar {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

impl Scalar {
    /// As a define's value: `false` is "not defined", and `true` is 1, which both `#if` and `#ifdef` take for on.
    pub fn as_define(&self) -> Option<String> {
        match self {
            Self::Bool(on) => on.then(|| "1".to_owned()),
            other => Some(other.to_string()),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            // Keeps the point in 2.0, which makes it a float in a shader.
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => value.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub include: Vec<PathBuf>,
    pub defines: BTreeMap<String, Scalar>,
    pub optimize: Option<Optimize>,
    pub debug: Option<bool>,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    pub overrides: BTreeMap<String, Scalar>,
    pub target_env: Option<TargetEnv>,
    pub emit: Option<Vec<Emit>>,
    pub validate: Option<bool>,
    pub translation: Option<TranslationOptions>,
}

/// A table with the keys of a [`Layer`] beside its own. Serde's `flatten` would lose lines and let wrong keys by.
macro_rules! table_with_layer {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            include: Vec<std::path::PathBuf>,
            defines: std::collections::BTreeMap<String, $crate::layer::Scalar>,
            optimize: Option<shaderd_protocol::model::Optimize>,
            debug: Option<bool>,
            #[serde(deserialize_with = "crate::layer::stage")]
            stage: Option<shaderd_protocol::model::Stage>,
            entry: Option<String>,
            overrides: std::collections::BTreeMap<String, $crate::layer::Scalar>,
            target_env: Option<shaderd_protocol::model::TargetEnv>,
            emit: Option<Vec<shaderd_protocol::model::Emit>>,
            validate: Option<bool>,
            translation: Option<shaderd_protocol::model::TranslationOptions>,
        }

        impl $name {
            /// `root` is the folder that this table's paths are relative to.
            pub fn layer(&self, root: &std::path::Path) -> $crate::layer::Layer {
                $crate::layer::Layer {
                    include: self.include.iter().map(|folder| $crate::layer::join(root, folder)).collect(),
                    defines: self.defines.clone(),
                    optimize: self.optimize,
                    debug: self.debug,
                    stage: self.stage,
                    entry: self.entry.clone(),
                    overrides: self.overrides.clone(),
                    target_env: self.target_env,
                    emit: self.emit.clone(),
                    validate: self.validate,
                    translation: self.translation.clone(),
                }
            }
        }
    };
}
pub(crate) use table_with_layer;

pub fn stage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Stage>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}

/// Joins without a leading `./`, which would show in every message.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    if folder == Path::new(".") { path.to_owned() } else { folder.join(path) }
}

impl From<&Flags> for Layer {
    fn from(flags: &Flags) -> Self {
        let scalars = |map: &BTreeMap<String, String>| {
            map.iter().map(|(name, value)| (name.clone(), Scalar::Text(value.clone()))).collect()
        };
        Self {
            include: flags.include.iter().map(|folder| folder.0.clone()).collect(),
            defines: scalars(&flags.defines),
            optimize: flags.optimize,
            debug: flags.debug,
            stage: flags.stage,
            entry: flags.entry.clone(),
            overrides: scalars(&flags.overrides),
            target_env: flags.target_env,
            emit: (!flags.emit.is_empty()).then(|| flags.emit.clone()),
            validate: flags.validate,
            translation: None,
        }
    }
}

/// Layers folded together.
#[derive(Clone)]
pub struct Stack {
    pub recipe: Recipe,
    /// The files to write.
    pub emit: Vec<Emit>,
}

impl Stack {
    pub fn new(validate: bool) -> Self {
        let options = Arc::new(Options { validate, ..Options::default() });
        Self { recipe: Recipe { options, ..Recipe::default() }, emit: vec![Emit::Spirv] }
    }

    pub fn with(mut self, layer: &Layer) -> Self {
        // A stronger layer's folders are searched first.
        self.recipe.include_dirs.splice(..0, layer.include.iter().map(Into::into));
        let options = Arc::make_mut(&mut self.recipe.options);
        for (name, value) in &layer.defines {
            match value.as_define() {
                Some(value) => options.defines.insert(name.clone(), value),
                None => options.defines.remove(name),
            };
        }
        options.overrides.extend(layer.overrides.iter().map(|(name, value)| (name.clone(), value.to_string())));
        options.optimize = layer.optimize.unwrap_or(options.optimize);
        options.debug = layer.debug.map_or(options.debug, |on| if on { DebugInfo::Lines } else { DebugInfo::None });
        options.stage = layer.stage.or(options.stage);
        options.entry = layer.entry.clone().or(options.entry.take());
        options.target_env = layer.target_env.or(options.target_env);
        options.validate = layer.validate.unwrap_or(options.validate);
        if let Some(translation) = &layer.translation {
            options.translation = translation.clone();
        }
        if let Some(emit) = &layer.emit {
            self.emit = emit.clone();
            self.emit.sort();
            self.emit.dedup();
            options.emit =
                self.emit.iter().copied().filter(|&kind| kind == Emit::Assembly || kind.is_translation()).collect();
        }
        self
    }

    pub fn with_flags(self, flags: &Flags) -> Result<Self, String> {
        let mut stack = self.with(&flags.into());
        for (name, value) in &flags.translation {
            Arc::make_mut(&mut stack.recipe.options).translation.set(name, value)?;
        }
        Ok(stack)
    }
}
