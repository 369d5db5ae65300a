//! WGSL and WESL to SPIR-V, through naga.
