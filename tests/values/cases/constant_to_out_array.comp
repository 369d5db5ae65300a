// want: 8 3
// A constant array that a function stores to its `out` or `inout` parameter reaches the caller.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };

void fill(out int pair[2]) { pair = int[](7, 8); }
void reset(inout int pair[2]) { pair = int[](3, 4); }

void main() {
    int pair[2];
    fill(pair);
    results[0] = pair[integers[1]];
    reset(pair);
    results[1] = pair[integers[0]];
}
