// want: 393209 67305983 1073757184 9
// skip: glsl essl hlsl wgsl (numbers of 8, 16 and 64 bits)
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Counting { int counting[]; };
void main() {
    i16vec2 shorts = i16vec2(-7, 5);
    i8vec4 bytes = i8vec4(-1, 1, 3, 4);
    f16vec2 halves = f16vec2(1.0, 2.0);
    u16vec4 quarters = u16vec4(6, 7, 9, 0);
    results[0] = pack32(shorts);
    results[1] = pack32(bytes);
    results[2] = int(packFloat2x16(halves));
    results[3] = int(pack64(quarters) >> (counting[8] * 4));
}
