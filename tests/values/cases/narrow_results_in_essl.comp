// want: 1822572660 -2 -32768
// In ESSL, bitCount, findMSB and findLSB give lowp results, which must not narrow what is made of them.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int o[]; };
layout(binding = 1) readonly buffer Integers { int n[]; };

void main() {
    o[0] = 1822572660 * bitCount(n[1]);
    o[1] = int(-uint(findMSB(n[4])));
    o[2] = bitfieldExtract(65536, n[1], 16);
}
