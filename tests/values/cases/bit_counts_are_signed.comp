// want: 1 1 1
// HLSL's functions on bits give unsigned numbers, which must not make a comparison unsigned.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };

void main() {
    int minus_one = -integers[1];
    results[0] = int(minus_one < findLSB(integers[4]));
    results[1] = int(minus_one < findMSB(integers[4]));
    results[2] = int(minus_one < bitCount(integers[7]));
}
