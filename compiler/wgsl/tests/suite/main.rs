//! One test program, since linking SPIRV-Tools into several takes longer than running them.
//!
//! Tests that need lavapipe are ignored by default: add `-- --include-ignored`.

mod binding_arrays;
mod defaults;
mod devices;
mod directives;
mod discard;
mod errors;
mod installed;
mod options;
mod project;
mod repairs;
mod spirv;
mod tokens;
mod wesl;
