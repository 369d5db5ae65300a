// want: 1065353216 -1 50
// HLSL's sign gives an integer, where a float is due.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };
layout(binding = 3) buffer Floats { float f[]; };

void main() {
    o[0] = floatBitsToInt(sign(f[2]));
    f[0] = sign(-f[3]);
    o[1] = int(f[n[0]]);
    o[2] = int(sign(f[2]) / (sign(f[3]) + sign(f[4])) * 100.0);
}
