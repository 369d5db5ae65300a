// want: 5 6 7 -99
// Each buffer arrives in every target as the other cases expect it.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };
layout(binding = 2) uniform Uniforms { vec4 uniforms[2]; };
layout(binding = 3) readonly buffer Floats { float floats[]; };

void main() {
    results[0] = integers[5];
    results[1] = int(uniforms[1].z);
    results[2] = int(floats[7]);
}
