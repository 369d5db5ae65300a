// want: 9
// skip: wgsl (it has no std140 layout)
// An array of matrices is copied within a buffer.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };
layout(std140, binding = 3) buffer Turns { mat2 from[2]; mat2 to[2]; };

void main() {
    to = from;
    o[0] = int(to[n[1]][0][1]);
}
