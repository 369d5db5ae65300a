// want: 5 6
// A label that shares its statements with the default runs them.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    switch (n[0]) {
        case 0: default: o[0] = 5; break;
        case 1: case -1: break;
    }
    switch (n[7]) {
        case 0: default: o[1] = 6; break;
        case 1: case -1: break;
    }
}
