//! Looks inside SPIR-V modules: their interface, what changed between two, and whether the stages
//! of a pipeline fit together.
//!
//! A module may come from anywhere and need not be valid. One that cannot be read gives an
//! [`Error`], and instructions newer than rspirv are kept as raw words.

mod diff;
mod extract;
mod interface;
mod optimized;
mod pipeline;
mod reflection;
mod types;

pub use diff::diff;
pub use pipeline::{Mismatch, check_pipeline};
pub use reflection::{
    Access, Binding, Block, DescriptorKind, EntryPoint, FORMAT_VERSION, Reflection, SpecializationConstant,
    StageVariable, Usage,
};
pub use shaderd_model::{Change, Diff};
pub use shaderd_spirv::{Error, words};
pub use types::{Image, Member, Qualifiers, Scalar, Specialization, Struct, Type};

use shaderd_spirv as spirv;

/// Reflects `declared`, the module before optimisation.
///
/// With `delivered`, the optimised module, whatever that no longer uses is marked unused, and the
/// interface hash, capabilities and extensions are those of `delivered` alone.
pub fn reflect(declared: &[u32], delivered: Option<&[u32]>) -> Result<Reflection, Error> {
    let of = |words| extract::reflection(&spirv::Module::parse(words)?);
    match delivered.filter(|&delivered| delivered != declared) {
        Some(delivered) => Ok(optimized::merge(of(declared)?, of(delivered)?)),
        None => of(declared),
    }
}
