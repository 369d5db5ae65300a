// want: 9
// skip: wgsl (it has no std140 layout)
// A storage buffer keeps its std140 column stride, though its offsets would also suit std430.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };
layout(std140, binding = 3) buffer Sprite { vec4 tint; mat2 turn; };

void main() {
    o[0] = int(turn[1][1]);
}
