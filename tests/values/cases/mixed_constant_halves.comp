// want: 3 10
// skip: glsl essl hlsl wgsl (numbers of 8, 16 and 64 bits)
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Counting { int counting[]; };
void main() {
    f16vec2 from = f16vec2(1.0, 8.0), to = f16vec2(9.0, 16.0), share = f16vec2(0.25);
    f16vec2 between = mix(from, to, share);
    results[0] = int(between[counting[0]]);
    results[1] = int(between.y);
}
