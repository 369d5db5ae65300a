// want: 1 2
// skip: hlsl (Slang refuses a constant zero divisor wherever it stands)
// A constant zero divisor, in code that does not run.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    uvec3 rest = uvec3(1);
    ivec2 share = ivec2(2);
    if (n[0] == 1) {
        rest = 1u % uvec3(0u, n[1], 7u);
        share = share / ivec2(3, 0) + n[2] / 0;
    }
    o[0] = int(rest.x);
    o[1] = share.y;
}
