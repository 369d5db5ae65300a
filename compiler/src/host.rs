use serde::{Deserialize, Serialize};
use shaderd_model::{Emit, Sources};

/// A point at which the result is already decided, though not yet made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Checkpoint {
    /// The preprocessed or linked source, without comments or line information.
    Tokens,
    /// The front end's module, before validation and optimisation.
    Unoptimized,
}

/// The user's own SPIRV-Tools, for modules newer than the bundled ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    Validator,
    Optimizer,
    Assembler,
    Disassembler,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Validator, Self::Optimizer, Self::Assembler, Self::Disassembler];

    pub fn program(self) -> &'static str {
        match self {
            Self::Validator => "spirv-val",
            Self::Optimizer => "spirv-opt",
            Self::Assembler => "spirv-as",
            Self::Disassembler => "spirv-dis",
        }
    }
}

/// Everything that a compilation needs from the world.
pub trait Host: Sources {
    /// `digest` covers all that decides the artifacts from here on. Returning true ends the
    /// compilation with [`Outcome::Known`](crate::Outcome::Known).
    fn knows(&mut self, checkpoint: Checkpoint, digest: [u8; 32]) -> bool;

    /// Gives the tool's standard output, or its standard error if it fails. `None` if the user has no such tool.
    fn run_tool(&mut self, tool: Tool, arguments: &[&str], input: &[u8]) -> Option<Result<Vec<u8>, String>>;

    /// Called before optimising SPIR-V and before each translation, either of which may abort the process.
    /// False if it has done so before.
    fn may_make(&mut self, target: Emit) -> bool;
}
