enable wgpu_binding_array;

@group(0) @binding(0) var textures: binding_array<texture_2d<f32>>;

@fragment
fn main(@location(0) @interpolate(flat) which: u32) -> @location(0) vec4f {
    return textureLoad(textures[which], vec2(0), 0) + textureLoad(textures[1], vec2(0), 0);
}
