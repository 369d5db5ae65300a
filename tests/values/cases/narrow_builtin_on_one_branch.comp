// want: 11 6
// skip: glsl essl hlsl wgsl (numbers of 8, 16 and 64 bits)
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Counting { int counting[]; };
void main() {
    int16_t low = 4s, high = 11s, chosen = 20s;
    float16_t square = 36.0hf, root = 1.0hf;
    if (counting[2] == 2) {
        chosen = max(low, high);
        root = sqrt(square);
    }
    results[0] = int(chosen);
    results[1] = int(root + 0.25hf);
}
