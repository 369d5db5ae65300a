#version 450

layout(location = 0) in vec2 position;
layout(location = 0) out float height;

void main() {
    height = 0.5 - 0.5 * position.y;
    gl_Position = vec4(position, 1.0, 1.0);
}
