@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@group(0) @binding(1) var layers: texture_storage_2d_array<rgba8unorm, write>;

@compute @workgroup_size(1)
fn main() {
    out[0] = textureNumLayers(layers);
}
