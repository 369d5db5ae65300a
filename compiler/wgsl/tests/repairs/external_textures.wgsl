@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@group(0) @binding(1) var video: texture_external;
@group(0) @binding(2) var nearest: sampler;
@group(0) @binding(3) var still: texture_2d<f32>;

fn fetch(source: texture_external, x: u32) -> vec4f {
    return textureLoad(source, vec2(x, 0));
}

@compute @workgroup_size(1)
fn main() {
    out[0] = pack4x8unorm(fetch(video, 0));
    out[1] = pack4x8unorm(textureSampleBaseClampToEdge(video, nearest, vec2(1.25, 0)));
    out[2] = textureDimensions(video).x * 10 + textureDimensions(still).x;
}
