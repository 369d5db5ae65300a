#version 450
#include <scene.glsl>

#ifdef SHADOWS
layout(set = 0, binding = 1) uniform sampler2DShadow shadow_map;
#endif

layout(location = 0) in vec3 surface_normal;
layout(location = 1) in vec4 light_position;

layout(location = 0) out vec4 colour;

void main() {
#if QUALITY > 1
    vec3 normal = normalize(surface_normal);
#else
    vec3 normal = surface_normal;
#endif
    float light = max(dot(normal, -scene.light_direction), 0.0);
#ifdef SHADOWS
    light *= textureProj(shadow_map, light_position);
#endif
    colour = vec4(vec3(0.1 + 0.9 * light), 1.0);
}
