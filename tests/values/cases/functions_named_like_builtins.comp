// want: 25 -1 3 -2 2 4 5
// The shader's own functions must neither catch calls to another language's built-ins, nor call themselves.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };

float frac(float x) { return -1.0; }
float lerp(float a, float b, float t) { return -2.0; }
float rsqrt(float x) { return 4.0 * inversesqrt(x); }
int countbits(int x) { return bitCount(x) + 1; }
int average(vec2 pair) { return int(pair.x + pair.y); }

void main() {
    float one = float(integers[1]);
    results[0] = int(100.0 * fract(one * 1.25));
    results[1] = int(frac(one));
    results[2] = int(mix(one, 5.0, 0.5));
    results[3] = int(lerp(one, one, one));
    results[4] = int(rsqrt(4.0 * one) + 0.5);
    results[5] = countbits(integers[7]);
    results[6] = average(vec2(integers[2], integers[3]));
}
