// want: 2 7
// A conditional expression chooses between arrays of vectors.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    vec2 a[2] = vec2[](vec2(1), vec2(2)), b[2] = vec2[](vec2(3), vec2(4));
    bool first = n[1] == 1;
    o[0] = int((first ? a : b)[1].x);
    ivec3 c[1][2] = {{ivec3(5), ivec3(5)}}, d[1][2] = {{ivec3(6), ivec3(7)}};
    o[1] = (!first ? c : d)[0][1].z;
}
