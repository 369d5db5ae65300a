//! Source text and a [`Host`] in, validated artifacts and diagnostics out.
//!
//! This crate touches no disk and starts no program: the host does both, and so knows every input.

mod artifacts;
mod assembly;
mod backend;
mod ffi;
mod flip;
mod glsl;
mod host;
mod pipeline;
mod text;
mod toolbox;

pub use artifacts::{Artifact, Artifacts, Compilation, Outcome};
pub use glsl::Dialect;
pub use host::{Checkpoint, Host, Tool};
pub use pipeline::{Request, compile};
pub use text::{decode, is_standalone_shader};

/// Whether the C++ was built without the debugging check that slows the optimiser.
pub const FAST_CXX_FLAGS: bool = matches!(env!("FAST_CXX_FLAGS").as_bytes(), b"1");
