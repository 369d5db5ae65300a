//! Compile options as one table of `shaderd.toml`, or the flags, give them. Later layers win.

use crate::Template;
use serde::{Deserialize, Deserializer, de::Error};
use shaderd_protocol::model::{Emit, Options, PreambleLine, TargetEnv};
use shaderd_protocol::{Flags, Recipe, Warnings};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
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

/// A table with the keys of a [`Layer`] beside its own. Serde's `flatten` would lose lines and let wrong keys by.
macro_rules! table_with_layer {
    ($(#[$meta:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $crate::layer::table_with_layer!($(#[$meta])* $name { $($field: $type),* } {
            include: Vec<std::path::PathBuf>,
            prelude: Vec<String>,
            defines: std::collections::BTreeMap<String, $crate::layer::Scalar>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            optimize: Option<shaderd_protocol::model::Optimize>,
            passes: Option<Vec<shaderd_protocol::model::Pass>>,
            #[serde(deserialize_with = "shaderd_protocol::debug_level")]
            debug: Option<shaderd_protocol::model::DebugInfo>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            stage: Option<shaderd_protocol::model::Stage>,
            entry: Option<String>,
            overrides: std::collections::BTreeMap<String, $crate::layer::Scalar>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            target_env: Option<shaderd_protocol::model::TargetEnv>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            target_spv: Option<shaderd_protocol::model::SpirvVersion>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            std: Option<shaderd_protocol::model::GlslVersion>,
            preamble: Option<String>,
            auto_locations: Option<bool>,
            auto_bindings: Option<bool>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            toolchain: Option<shaderd_protocol::model::Toolchain>,
            warnings_as_errors: Option<bool>,
            #[serde(deserialize_with = "crate::layer::by_name")]
            output_name: Option<$crate::Template>,
            #[serde(deserialize_with = "crate::layer::emit")]
            emit: Option<Vec<shaderd_protocol::model::Emit>>,
            validate: Option<bool>,
            translation: Option<shaderd_protocol::model::TranslationOptions>
        });
    };
    ($(#[$meta:meta])* $name:ident { $($field:ident: $type:ty),* } { $($(#[$rule:meta])* $key:ident: $value:ty),* }) => {
        $(#[$meta])*
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $(pub $field: $type,)*
            $($(#[$rule])* pub $key: $value,)*
        }

        impl $name {
            /// `root` is the folder that this table's paths are relative to.
            pub fn layer(&self, root: &std::path::Path) -> $crate::layer::Layer {
                let include = self.include.iter().map(|folder| $crate::layer::join(root, folder)).collect();
                $crate::layer::Layer { include, ..$crate::layer::Layer { $($key: self.$key.clone()),* } }
            }
        }
    };
}
pub(crate) use table_with_layer;

table_with_layer!(
    #[derive(Clone, Debug, PartialEq)]
    Layer {}
);

/// Takes any scalar, so that `optimize = true` is told the values that there are.
pub fn by_name<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Scalar::deserialize(deserializer)?.to_string().parse().map(Some).map_err(D::Error::custom)
}

pub fn emit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Emit>>, D::Error> {
    let kinds = Vec::deserialize(deserializer)?;
    if kinds.is_empty() {
        Err(D::Error::custom("`emit` needs at least one kind, such as \"spirv\""))
    } else {
        Ok(Some(kinds))
    }
}

/// Joins without a leading `./`, which would show in every message.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    if folder == Path::new(".") { path.to_owned() } else { folder.join(path) }
}

/// What variants are told apart by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis<'a> {
    Entry,
    Define(&'a str),
    Override(&'a str),
}

impl<'a> Axis<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Entry => "entry",
            Self::Define(name) | Self::Override(name) => name,
        }
    }

    pub fn value(self, options: &Options) -> Option<&String> {
        match self {
            Self::Entry => options.entry.as_ref(),
            Self::Define(name) => options.defines.get(name),
            Self::Override(name) => options.overrides.get(name),
        }
    }
}

impl Layer {
    /// Those that it sets.
    pub fn axes(&self) -> impl Iterator<Item = Axis<'_>> {
        let defines = self.defines.keys().map(|name| Axis::Define(name));
        let overrides = self.overrides.keys().map(|name| Axis::Override(name));
        defines.chain(overrides).chain(self.entry.as_ref().map(|_| Axis::Entry))
    }
}

impl From<&Flags> for Layer {
    fn from(flags: &Flags) -> Self {
        let scalars = |map: &BTreeMap<String, String>| {
            map.iter().map(|(name, value)| (name.clone(), Scalar::Text(value.clone()))).collect()
        };
        Self {
            include: flags.include.iter().map(|folder| folder.0.clone()).collect(),
            prelude: Vec::new(),
            defines: scalars(&flags.defines),
            optimize: flags.optimize,
            passes: flags.passes.clone(),
            debug: flags.debug,
            stage: flags.stage,
            entry: flags.entry.clone(),
            overrides: scalars(&flags.overrides),
            target_env: flags.target_env,
            target_spv: flags.target_spv,
            std: flags.std,
            preamble: flags.preamble.clone(),
            auto_locations: flags.auto_locations,
            auto_bindings: flags.auto_bindings,
            toolchain: flags.toolchain,
            warnings_as_errors: flags.warnings_as_errors,
            // This and the translation can be malformed, so `Stack::with_flags` reads them.
            output_name: None,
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
    pub output_name: Option<Template>,
    /// Where no layer says, these follow the target.
    auto_locations: Option<bool>,
    auto_bindings: Option<bool>,
}

impl From<Recipe> for Stack {
    /// For a recipe that is settled already.
    fn from(recipe: Recipe) -> Self {
        let (auto_locations, auto_bindings) =
            (recipe.options.glsl.auto_locations.into(), recipe.options.glsl.auto_bind.into());
        Self { recipe, emit: vec![Emit::Spirv], output_name: None, auto_locations, auto_bindings }
    }
}

impl Stack {
    pub fn new(validate: bool) -> Self {
        let options = Arc::new(Options { validate, ..Options::default() });
        Self { auto_locations: None, auto_bindings: None, ..Recipe { options, ..Recipe::default() }.into() }
    }

    pub fn with(mut self, layer: &Layer) -> Self {
        // A stronger layer's folders are searched first.
        self.recipe.include_dirs.splice(..0, layer.include.iter().map(Into::into));
        if let Some(as_errors) = layer.warnings_as_errors {
            self.recipe.warnings = if as_errors { Warnings::AsErrors } else { Warnings::Shown };
        }
        self.output_name = layer.output_name.clone().or(self.output_name);
        let options = Arc::make_mut(&mut self.recipe.options);
        for (name, value) in &layer.defines {
            match value.as_define() {
                Some(value) => options.defines.insert(name.clone(), value),
                None => options.defines.remove(name),
            };
        }
        options.prelude.extend_from_slice(&layer.prelude);
        options.overrides.extend(layer.overrides.iter().map(|(name, value)| (name.clone(), value.to_string())));
        options.optimize = layer.optimize.unwrap_or(options.optimize);
        options.debug = layer.debug.unwrap_or(options.debug);
        options.passes = layer.passes.clone().unwrap_or(std::mem::take(&mut options.passes));
        options.stage = layer.stage.or(options.stage);
        options.entry = layer.entry.clone().or(options.entry.take());
        options.target_env = layer.target_env.or(options.target_env);
        options.spirv_version = layer.target_spv.map(|version| version.0).or(options.spirv_version);
        let (glsl, is_opengl) = (&mut options.glsl, options.target_env == Some(TargetEnv::OpenGl));
        glsl.forced_version = layer.std.or(glsl.forced_version);
        glsl.toolchain = layer.toolchain.unwrap_or(glsl.toolchain);
        glsl.preamble.extend(layer.preamble.clone().map(PreambleLine::Text));
        self.auto_locations = layer.auto_locations.or(self.auto_locations);
        self.auto_bindings = layer.auto_bindings.or(self.auto_bindings);
        glsl.auto_locations = self.auto_locations.unwrap_or(is_opengl);
        glsl.uniforms_per_stage = is_opengl && self.auto_locations.is_none();
        glsl.auto_bind = self.auto_bindings.unwrap_or(is_opengl);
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
            if emit.contains(&Emit::Wgsl) && (emit.contains(&Emit::Spirv) || emit.contains(&Emit::C)) {
                options.emit.insert(0, Emit::Spirv);
            }
        }
        self
    }

    pub fn with_flags(self, flags: &Flags) -> Result<Self, String> {
        let mut stack = self.with(&flags.into());
        stack.output_name = flags.output_name.as_deref().map(str::parse).transpose()?.or(stack.output_name);
        for (name, value) in &flags.translation {
            Arc::make_mut(&mut stack.recipe.options).translation.set(name, value)?;
        }
        Ok(stack)
    }
}
