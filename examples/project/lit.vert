#version 450
#include <scene.glsl>

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

layout(location = 0) out vec3 surface_normal;
layout(location = 1) out vec4 light_position;

void main() {
    surface_normal = normal;
    light_position = scene.light_projection * vec4(position, 1.0);
    gl_Position = scene.view_projection * vec4(position, 1.0);
}
