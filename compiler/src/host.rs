use crate::Library;
use serde::{Deserialize, Serialize};
use shaderd_model::{Emit, SPIRV_TOOLS_VERSION, Sources};
use std::{fmt, str::FromStr};

/// A point at which the result is already decided, though not yet made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Checkpoint {
    /// The preprocessed or linked source, without comments or line information.
    Tokens,
    /// The front end's module, before validation and optimisation.
    Unoptimized,
}

/// A part of a SPIRV-Tools other than the bundled one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tool {
    Validator,
    Optimizer,
    Assembler,
    Disassembler,
}

impl Tool {
    pub fn program(self) -> &'static str {
        match self {
            Self::Validator => "spirv-val",
            Self::Optimizer => "spirv-opt",
            Self::Assembler => "spirv-as",
            Self::Disassembler => "spirv-dis",
        }
    }
}

/// A release of SPIRV-Tools: its year, and its number in that year.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Release(pub u16, pub u16);

impl Release {
    pub fn bundled() -> Self {
        SPIRV_TOOLS_VERSION.parse().expect("a release")
    }

    /// The one in a tool's `--version`. A tool that names none counts as the oldest.
    pub fn in_text(version: &str) -> Self {
        version.split_whitespace().find_map(|word| word.parse().ok()).unwrap_or_default()
    }
}

impl FromStr for Release {
    type Err = ();

    /// Takes `2026.4`, and spellings such as `v2026.4-dev`.
    fn from_str(word: &str) -> Result<Self, ()> {
        let mut numbers = word.trim_start_matches('v').split(['.', '-']).map(|number| number.parse().ok());
        let (year, number) = numbers.next().flatten().zip(numbers.next().flatten()).ok_or(())?;
        Ok(Self(year, number))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Copy)]
pub enum Runner {
    Library(&'static Library),
    /// Through [`Host::run_tool`].
    Program,
}

/// Everything that a compilation needs from the world.
pub trait Host: Sources {
    /// `digest` covers all that decides the artifacts from here on. Returning true ends the
    /// compilation with [`Outcome::Known`](crate::Outcome::Known).
    fn knows(&mut self, checkpoint: Checkpoint, digest: [u8; 32]) -> bool;

    /// The newest at hand, if any. `Err` says why the one that the user pinned cannot be had.
    fn find_tool(&mut self, tool: Tool) -> Result<Option<(Release, Runner)>, String>;

    /// Runs a tool that was found as a program. Gives its standard output, or its standard error if it fails.
    fn run_tool(&mut self, tool: Tool, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String>;

    /// Called before optimising SPIR-V and before each translation, either of which may abort the process.
    /// False if it has done so before.
    fn may_make(&mut self, target: Emit) -> bool;
}
