//! Why a shader has no translation.

use shaderd_model::Emit;
use spirv_cross2::SpirvCrossError;
use std::error::Error;

/// The target lacks something that the shader uses. Other targets may still succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot translate to {target}: {reason}")]
pub struct Unsupported {
    pub target: Emit,
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// Another version, dialect or translator may do better.
    #[error("{0}")]
    Feature(String),
    /// Only an override helps.
    #[error("{0}")]
    Slot(String),
}

impl Refusal {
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
        Err(Refusal::Feature(_)) => second(),
        settled => settled,
    }
}
