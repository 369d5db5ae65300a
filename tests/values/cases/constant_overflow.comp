// want: -2147483648 6
// What GLSL leaves to run time is no constant expression in WGSL.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(constant_id = 0) const float gain = 1.0;

void main() {
    o[0] = (1, 1073741824) << 1u;
    o[1] = int(true ? 6.0 : gain);
}
