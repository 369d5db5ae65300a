//! Why a shader has no translation.

use shaderd_model::Emit;
use spirv::Capability;
use spirv_cross2::SpirvCrossError;
use std::error::Error;

/// The target lacks something that the shader uses. Other targets may still succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot translate to {target}: {reason}")]
pub struct Unsupported {
    pub target: Emit,
    pub reason: String,
    pub culprit: Culprit,
}

/// What is known of the place in the source that a refusal is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    WholeShader,
    /// Whatever needs this.
    Capability(Capability),
    Unknown,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// Another version, dialect or translator may do better.
    #[error("{0}")]
    Feature(String),
    /// As [`Self::Feature`], where we know more of its place.
    #[error("{0}")]
    FeatureOf(String, Culprit),
    /// Only other slots help.
    #[error("{0}")]
    Slot(String),
}

impl Refusal {
    pub fn into_unsupported(self, target: Emit) -> Unsupported {
        let culprit = if let Self::FeatureOf(_, culprit) = self { culprit } else { Culprit::Unknown };
        Unsupported { target, reason: self.to_string(), culprit }
    }

    pub fn is_about_feature(&self) -> bool {
        !matches!(self, Self::Slot(_))
    }

    pub fn blaming(self, culprit: Culprit) -> Self {
        Self::FeatureOf(self.to_string(), culprit)
    }

    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        let (Self::Feature(reason) | Self::FeatureOf(reason, _) | Self::Slot(reason)) = &mut self;
        *reason = reword(reason);
        self
    }

    pub fn feature(reason: impl Into<String>) -> Self {
        Self::Feature(reason.into())
    }

    pub fn lacks(feature: impl std::fmt::Display) -> Self {
        Self::Feature(format!("it does not support {feature}"))
    }

    /// naga names the place in the outer error and the feature in the innermost.
    pub fn caused_by(error: impl Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let mut messages: Vec<_> = causes.map(ToString::to_string).collect();
        messages.dedup();
        Self::Feature(messages.join(": "))
    }
}

impl From<shaderd_spirv::Error> for Refusal {
    fn from(error: shaderd_spirv::Error) -> Self {
        Self::caused_by(error)
    }
}

impl From<SpirvCrossError> for Refusal {
    fn from(error: SpirvCrossError) -> Self {
        match error {
            SpirvCrossError::InvalidSpirv(reason)
            | SpirvCrossError::UnsupportedSpirv(reason)
            | SpirvCrossError::InvalidArgument(reason) => {
                Self::Feature(named_built_in(reason.trim_end_matches(['.', ' ', '\n'])))
            }
            other => Self::caused_by(other),
        }
    }
}

/// SPIRV-Cross gives a built-in's number.
fn named_built_in(reason: &str) -> String {
    let named = || {
        let (before, number) = reason.rsplit_once(' ').filter(|(before, _)| before.contains("builtin"))?;
        Some(format!("{before} {:?}", spirv::BuiltIn::from_u32(number.parse().ok()?)?))
    };
    named().unwrap_or_else(|| reason.to_owned())
}

/// Tries `second` where `first` lacked a feature. If both do, `second`'s reason stands.
pub fn or_else<T>(first: Result<T, Refusal>, second: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    match first {
        Err(refusal) if refusal.is_about_feature() => second(),
        settled => settled,
    }
}
