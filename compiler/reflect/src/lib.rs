//! Reflection and comparison of SPIR-V modules.
