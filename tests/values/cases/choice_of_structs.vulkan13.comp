// want: 2 7
// From SPIR-V 1.4, one instruction chooses between structs or matrices.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };
struct Tag { int value; vec2 place; };

void main() {
    Tag a = Tag(1, vec2(0)), b = Tag(2, vec2(0));
    mat2 c = mat2(7), d = mat2(8);
    bool yes = n[1] == 1;
    Tag chosen = !yes ? a : b;
    o[0] = chosen.value;
    o[1] = int((yes ? c : d)[1][1]);
}
