// want: -12
// skip: glsl essl hlsl wgsl (numbers of 8, 16 and 64 bits)
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Counting { int counting[]; };
void main() {
    int16_t minus_four = -15360s;
    results[0] = int(int16BitsToFloat16(minus_four) * float16_t(counting[3]));
}
