#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    float rings = 0.5 + 0.5 * cos(30.0 * distance(uv, vec2(0.5)));
    colour = vec4(rings * uv, 1.0 - rings, 1.0);
}
