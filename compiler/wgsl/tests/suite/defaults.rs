//! What a shader does where naga's own defaults would have it do otherwise.

use crate::{
    project::Project,
    spirv::{self, CLEAR, WHITE},
};
use shaderd_gpu::{Binding, Gpu, Shader};

#[test]
#[ignore = "needs lavapipe"]
fn y_is_flipped_only_on_request() {
    let below_zero = "@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4(array(vec2f(-9, 0), vec2f(9, 0), vec2f(0, -9))[i], 0, 1);
    }";
    let white = Project::of("@fragment fn main() -> @location(0) vec4f { return vec4(1); }").compile().spirv;
    for (flip_y, expected) in [(false, [[WHITE; 2], [CLEAR; 2]]), (true, [[CLEAR; 2], [WHITE; 2]])] {
        let vertex = Project::of(below_zero).with(|options| options.translation.flip_y = flip_y).compile().spirv;

        assert_eq!(spirv::draw(&vertex, &white), expected, "flip_y = {flip_y}");
    }
}

#[test]
#[ignore = "needs lavapipe"]
fn a_stray_index_stays_inside_its_array() {
    let shader = "
        struct Buffer { items: array<u32, 2>, guard: u32, read: u32, texel: u32 }
        @group(0) @binding(0) var<storage, read_write> out: Buffer;
        @group(0) @binding(1) var image: texture_2d<f32>;
        @compute @workgroup_size(1) fn main() {
            var stray = 2u;
            var local = array(5u, 6u);
            out.items[stray] = 9;
            out.read = local[stray + 1000];
            out.texel = 1 + pack4x8unorm(textureLoad(image, vec2(stray), 0));
        }";
    let image = Binding::Texture { width: 1, texels: &[WHITE] };

    assert_eq!(spirv::run(&Project::of(shader).compile().spirv, 5, &[image]), [0, 9, 0, 6, 1]);
}

#[test]
#[ignore = "needs lavapipe"]
fn workgroup_memory_starts_at_zero() {
    // Each workgroup dirties the memory that a later one is given.
    let shader = "
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> scratch: array<u32, 4>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
            out[id.x] = scratch[id.x % 4];
            scratch = array(1, 2, 3, 4);
        }";
    let spirv = &Project::of(shader).compile().spirv;

    let seen = Gpu::open().unwrap().compute(Shader { spirv, entry: "main" }, 256, &[Binding::Storage(&[7; 256])]);

    assert_eq!(seen.unwrap(), [[0; 256]]);
}

#[test]
fn depth_is_not_clamped() {
    let shader = "@fragment fn main(@location(0) depth: f32) -> @builtin(frag_depth) f32 { return depth; }";

    let text = spirv::disassemble(&Project::of(shader).compile().spirv);

    assert!(text.contains("DepthReplacing") && !text.contains("Clamp"), "{text}");
}

#[test]
fn names_are_kept_for_reflection() {
    let shader = "
        struct Camera { eye: vec4f }
        @group(0) @binding(0) var<uniform> camera: Camera;
        @fragment fn main(@location(0) tint: vec4f) -> @location(0) vec4f { return camera.eye * tint; }";

    let text = spirv::disassemble(&Project::of(shader).compile().spirv);

    for name in ["Camera", "eye", "camera", "tint"] {
        assert!(text.contains(&format!("\"{name}\"")), "{name} is not in {text}");
    }
}
