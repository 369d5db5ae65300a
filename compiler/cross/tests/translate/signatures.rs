//! Every argument of a translation has a slot of its own, which reflection gives.

use crate::support::{Source, Source::*, assert_contains, resource};
use serde_json::{Value, json};
use shaderd_cross::Translation;
use shaderd_model::Emit::{self, Essl, Hlsl, Msl};
use shaderd_model::Stage::{Compute, Fragment, Vertex};

/// This field of each resource that has it.
fn all(translation: &Translation, field: &str) -> Value {
    let resources = translation.mapping["entry_points"][0]["resources"].as_array().unwrap();
    resources.iter().filter_map(|resource| resource.get(field).cloned()).collect()
}

#[test]
fn image_atomics_on_metal_are_native_or_have_a_reflected_buffer() {
    let source = Glsl(
        Compute,
        "layout(binding = 0) buffer Tally { uint before; } tally; layout(binding = 5, r32ui) uniform uimage2D bins;
         void main() { tally.before = imageAtomicMax(bins, ivec2(1), 7u); }",
    );
    let (native, emulated) = (source.to(Msl, &[]), source.to(Msl, &["msl-version=2.3"]));
    let moved = source.text(Msl, &["msl-version=2.3", "slot=msl:0.5:buffer=9"]);

    assert_eq!(json!([native.mapping["version"], all(&native, "buffer")]), json!(["3.1", [0]]));
    let buffer = json!({ "name": "bins_atomic", "kind": "image_atomics", "set": 0, "binding": 5, "buffer": 5 });
    assert_eq!(resource(&emulated, "bins_atomic"), &buffer);
    assert_contains(&emulated.files[0].1, &["bins [[texture(5)]]", "bins_atomic [[buffer(5)]]"]);
    assert_contains(&moved, &["bins_atomic [[buffer(9)]]"]);
}

#[test]
fn the_draw_index_on_metal_has_a_reflected_buffer() {
    let source = Glsl(
        Vertex,
        "layout(binding = 19) uniform Draws { vec4 at[4]; } draws; void main() { gl_Position = draws.at[gl_DrawID]; }",
    );
    for (settings, slot) in [(&[][..], 25), (&["slot=msl:draw-index:buffer=3"], 3), (&["slots=compact"], 1)] {
        let translation = source.to(Msl, settings);

        assert_eq!(resource(&translation, "draw_index")["buffer"], slot);
        assert_contains(&translation.files[0].1, &[&format!("spvDrawIndex [[buffer({slot})]]")]);
    }
    let clash = source.try_to(Msl, &["slot=msl:0.19:buffer=25"]).unwrap_err().reason;
    assert_contains(&clash, &["`draws`", "--slot msl:draw-index:buffer=N"]);
}

#[test]
fn each_view_of_a_texture_has_its_own_slot() {
    let source = Glsl(
        Fragment,
        "layout(binding = 1) uniform sampler2D flat_view; layout(binding = 1) uniform samplerCube cube_view;
         void main() { gl_FragDepth = texture(flat_view, vec2(0)).x + texture(cube_view, vec3(1)).x; }",
    );
    let cases: [(Emit, &[&str], &str, Value, &str); 5] = [
        (Msl, &[], "texture", json!([1, 127]), "cube_view [[texture(127)]]"),
        (Msl, &["slots=compact"], "sampler", json!([0, 1]), "cube_viewSmplr [[sampler(1)]]"),
        (Hlsl, &[], "space", json!([0, 100_000]), "cube_view : register(t1, space100000)"),
        (Hlsl, &["hlsl-version=5.0"], "sampler", json!([1, 15]), "cube_view : register(t127)"),
        (Essl, &[], "texture", json!([1, 64]), "binding = 64) uniform highp samplerCube"),
    ];
    for (target, settings, field, slots, declaration) in cases {
        let translation = source.to(target, settings);

        assert_eq!(all(&translation, field), slots, "{target}");
        assert_eq!(all(&translation, "binding"), json!([1, 1]));
        assert_contains(&translation.files[0].1, &[declaration]);
    }
}

#[test]
fn a_render_target_keeps_its_register_in_shader_model_5_0() {
    let source = Glsl(
        Fragment,
        "layout(binding = 1) buffer Hits { uint hits; }; layout(location = 0) out vec4 targets[2];
         void main() { targets[0] = targets[1] = vec4(atomicAdd(hits, 1u)); }",
    );
    let refusal = source.try_to(Hlsl, &["hlsl-version=5.0"]).unwrap_err().reason;

    assert_contains(&refusal, &["`Hits`", "render target 1", "--slots compact", "--slot hlsl:0.1:buffer=N"]);
    assert_contains(&source.text(Hlsl, &["hlsl-version=5.0", "slots=compact"]), &["register(u2)"]);
    assert_contains(&source.text(Hlsl, &[]), &["register(u1, space0)"]);
}

const FAR_APART: Source = Glsl(
    Fragment,
    "layout(binding = 16) uniform sampler2D detail; layout(binding = 0) uniform sampler2D albedo[2];
     layout(set = 9, binding = 40) uniform Fog { float fog; }; layout(push_constant) uniform Draw { float fade; };
     void main() { gl_FragDepth = texture(albedo[1], vec2(fog)).x + texture(detail, vec2(fade)).x; }",
);

#[test]
fn compact_slots_start_at_0() {
    let cases: [(Emit, &[&str], Value); 5] = [
        (Msl, &[], json!([[0, 2], [0, 2], [0, 1]])),
        (Hlsl, &[], json!([[0, 2], [0, 2], [0, 1]])),
        (Hlsl, &["hlsl-version=5.0"], json!([[0, 2], [0, 2], [0, 1]])),
        (Essl, &["essl-version=300"], json!([[0, 2], [], [0]])),
        (Msl, &["slot=msl:0.16:texture=1"], json!([[2, 1], [1, 0], [0, 1]])),
    ];
    for (target, settings, expected) in cases {
        let translation = FAR_APART.to(target, &[&["slots=compact"], settings].concat());

        assert_eq!(json!(["texture", "sampler", "buffer"].map(|field| all(&translation, field))), expected, "{target}");
    }
    assert_contains(&FAR_APART.try_to(Msl, &[]).unwrap_err().reason, &["sampler slot 0", "`slots = \"compact\"`"]);
}

#[test]
fn compact_slots_keep_opengl_stages_apart() {
    let vertex = Glsl(
        Vertex,
        "layout(binding = 3) uniform sampler2D heights; layout(binding = 4) uniform View { vec4 eye; };
         void main() { gl_Position = textureLod(heights, eye.xy, 0); }",
    );
    let translation = vertex.to(Essl, &["slots=compact"]);

    assert_eq!(json!([all(&translation, "texture"), all(&translation, "buffer")]), json!([[16], [12]]));
}

#[test]
fn compact_slots_stay_within_what_devices_guarantee() {
    let with = |count: u32| {
        format!(
            "layout(binding = 0) uniform texture2D maps[{count}]; layout(binding = 50) uniform sampler nearest;
                 void main() {{ gl_FragDepth = texture(sampler2D(maps[1], nearest), vec2(0)).x; }}"
        )
    };
    let fits =
        |count, target, platform| Glsl(Fragment, &with(count)).try_to(target, &["slots=compact", platform]).is_ok();

    assert_eq!([16, 17].map(|count| fits(count, Essl, "essl-version=300")), [true, false]);
    assert_eq!([31, 32].map(|count| fits(count, Msl, "msl-platform=ios")), [true, false]);
    assert!(fits(32, Msl, "msl-platform=macos"));
}

#[test]
fn hlsl_adds_the_first_vertex_from_6_8_or_on_request() {
    let from_glsl = Glsl(Vertex, "void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }");
    let from_wgsl = Wgsl(
        "@vertex fn main(@builtin(vertex_index) v: u32, @builtin(instance_index) i: u32) -> @builtin(position) vec4f {
             return vec4f(f32(v), f32(i), 0, 1);
         }",
    );
    for source in [from_glsl, from_wgsl] {
        let (plain, asked) = (source.to(Hlsl, &[]), source.to(Hlsl, &["hlsl-first-vertex=true"]));
        let native = source.to(Hlsl, &["hlsl-version=6.8", "hlsl-first-vertex=true"]);

        assert_eq!([&plain, &asked, &native].map(|it| all(it, "registers")), [json!([]), json!([["b2"]]), json!([])]);
        assert_contains(
            &asked.files[0].1,
            &["(b2, space999)", "+ SPIRV_Cross_BaseVertex", "+ SPIRV_Cross_BaseInstance"],
        );
        assert_contains(
            &source.text(Hlsl, &["hlsl-version=6.8"]),
            &["SV_StartVertexLocation", "SV_StartInstanceLocation"],
        );
    }
    let base = Glsl(Vertex, "void main() { gl_Position = vec4(gl_BaseInstance); }");
    assert_eq!(all(&base.to(Hlsl, &["hlsl-version=5.0"]), "registers"), json!([["b13"]]));
}

#[test]
fn workgroup_memory_is_no_argument_on_metal() {
    let source = Wgsl(
        "var<workgroup> bins: array<atomic<u32>, 8>;
         @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) lane: u32) { atomicAdd(&bins[lane], 1); }",
    );
    let text = source.text(Msl, &[]);
    let (arguments, body) = text.split_once("kernel void").unwrap().1.split_once('{').unwrap();

    assert!(!arguments.contains("bins"), "{text}");
    assert_contains(body, &["threadgroup spvUnsafeArray<uint, 8> bins;"]);
}

#[test]
fn a_binding_array_is_an_argument_buffer_on_metal() {
    let source = Wgsl(
        "enable wgpu_binding_array;
         @group(0) @binding(2) var maps: binding_array<texture_2d<f32>, 4>;
         @fragment fn main(@location(0) @interpolate(flat) map: u32) -> @location(0) vec4f {
             return textureLoad(maps[map], vec2u(), 0);
         }",
    );
    let translation = source.to(Msl, &[]);

    let maps = json!({ "name": "maps", "kind": "argument_buffer", "set": 0, "binding": 2, "count": 4, "buffer": 2 });
    assert_eq!(resource(&translation, "maps"), &maps);
    assert_contains(&translation.files[0].1, &["[[buffer(2)]]"]);
}
