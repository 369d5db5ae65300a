//! Passes that mend naga's faults: in the source before it, in its IR, and in its SPIR-V.
//!
//! Each file names one fault. `tests/repairs/` holds a shader for each, whose test fails once naga
//! compiles that shader unaided: the pass can then go.

pub mod ir;
pub mod source;
pub mod spirv;
