//! Shaders to MSL, HLSL, GLSL and WGSL.
