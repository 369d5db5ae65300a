// want: 3
// A variable may be named like another language's type.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    int int2 = n[1], uint3 = n[2];
    ivec2 pair = ivec2(int2, uint3);
    uvec3 triple = uvec3(pair, 0);
    o[0] = int(triple.x + triple.y);
}
