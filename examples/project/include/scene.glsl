layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    mat4 light_projection;
    vec3 light_direction;
} scene;
