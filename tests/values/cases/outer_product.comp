// want: 15
// The outer product of vectors of two sizes.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    mat2x3 m = outerProduct(vec3(1, 2, n[3]), vec2(4, 5));
    o[0] = int(m[1][2]);
}
