// want: 21 12 7 5
// Other languages' keywords, and the names that a translation makes up, are ordinary names here.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };
layout(binding = 2) uniform Camera { vec4 scale; } camera;
struct operator { int delete, float2, thread; };

int kernel(operator private) { return private.delete + private.float2 + private.thread; }

void main() {
    int new = integers[1], new_ = integers[2], auto = integers[3], pass = integers[4], mul = integers[5], NULL = integers[6];
    results[0] = new + new_ + auto + pass + mul + NULL;
    results[1] = kernel(operator(auto, pass, mul));
    vec4 camera_scale = vec4(integers[4]);
    results[2] = int(camera_scale.x + camera.scale.w);
    results[3] = int((mat2(mul) * vec2(new)).x);
}
