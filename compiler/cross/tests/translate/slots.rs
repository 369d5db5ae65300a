use crate::support::{Source, Source::*, assert_contains, resource};
use serde_json::json;
use shaderd_model::Emit::{self, Essl, Hlsl, Msl};
use shaderd_model::Stage::{Compute, Fragment, Vertex};

const GLSL_FRAGMENT: Source = Glsl(
    Fragment,
    "layout(set = 0, binding = 2) uniform Camera { vec4 tint; } camera;
     layout(set = 1, binding = 0) uniform texture2D albedo;
     layout(set = 1, binding = 1) uniform sampler linear_filter;
     layout(set = 2, binding = 3) readonly buffer Lights { vec4 first; } lights;
     layout(push_constant) uniform Draw { float fade; } draw;
     layout(location = 0) out vec4 colour;
     void main() { colour = camera.tint * texture(sampler2D(albedo, linear_filter), lights.first.xy) * draw.fade; }",
);

const WGSL_FRAGMENT: Source = Wgsl(
    "struct Draw { fade: f32 }
     var<immediate> draw: Draw;
     @group(2) @binding(3) var<storage> lights: vec4f;
     @group(1) @binding(1) var linear_filter: sampler;
     @group(1) @binding(0) var albedo: texture_2d<f32>;
     @group(0) @binding(2) var<uniform> camera: vec4f;
     @fragment fn shade() -> @location(0) vec4f { return camera * textureSample(albedo, linear_filter, lights.xy) * draw.fade; }",
);

fn assert_both_languages_write(target: Emit, settings: &[&str], expected: &[&str]) {
    let translations = [GLSL_FRAGMENT, WGSL_FRAGMENT].map(|source| source.to(target, settings));
    for translation in &translations {
        assert_contains(&translation.files[0].1, expected);
    }
    let [from_glsl, from_wgsl] = translations.map(|mut translation| {
        let mut resources = translation.mapping["entry_points"][0]["resources"].take();
        for resource in resources.as_array_mut().unwrap() {
            resource.as_object_mut().unwrap().remove("identifier");
        }
        resources
    });
    assert_eq!(from_glsl, from_wgsl, "{target}");
}

#[test]
fn both_languages_get_the_documented_slots() {
    let opengl = ["binding = 2", "binding = 16", "binding = 35", "push_constants_frag"];
    let cases: [(Emit, &[&str], &[&str]); 5] = [
        (
            Msl,
            &[],
            &[
                "camera [[buffer(2)]]",
                "[[texture(32)]]",
                "[[sampler(9)]]",
                "lights [[buffer(19)]]",
                "draw [[buffer(29)]]",
            ],
        ),
        (
            Hlsl,
            &[],
            &["(b2, space0)", "(t0, space1)", "linear_filter : register(s1, space1)", "(t3, space2)", "(b0, space999)"],
        ),
        (Hlsl, &["hlsl-version=5.0"], &["(b2)", "(t32)", "(s9)", "(t67)", "(b12)"]),
        (Emit::Glsl, &[], &opengl),
        (Essl, &[], &opengl),
    ];
    for (target, settings, expected) in cases {
        assert_both_languages_write(target, settings, expected);
    }
}

#[test]
fn overrides_move_a_binding_a_set_or_the_push_constants() {
    let cases: [(Emit, &[&str], &[&str]); 4] = [
        (
            Msl,
            &["slot=msl:1.0:texture=5", "slot=msl:push-constants:buffer=0"],
            &["[[texture(5)]]", "draw [[buffer(0)]]"],
        ),
        (Msl, &["slot=msl:1:texture=2,sampler=4", "slot=msl:1.0:texture=7"], &["[[texture(7)]]", "[[sampler(5)]]"]),
        (Hlsl, &["slot=hlsl:1:space=300", "slot=hlsl:0.2:buffer=4"], &["(s1, space300)", "(b4, space0)"]),
        (Emit::Wgsl, &["slot=wgsl:2.3:buffer=9,space=0"], &["@group(0) @binding(9)"]),
    ];
    for (target, settings, expected) in cases {
        assert_both_languages_write(target, settings, expected);
    }
}

#[test]
fn an_override_is_for_one_target() {
    let settings = ["slot=essl:2.3:buffer=1"];

    assert_eq!(resource(&WGSL_FRAGMENT.to(Essl, &settings), "lights")["buffer"], 1);
    assert_eq!(resource(&WGSL_FRAGMENT.to(Emit::Glsl, &settings), "lights")["buffer"], 35);
}

#[test]
fn a_slot_does_not_depend_on_what_else_the_stage_uses() {
    let vertex = Glsl(
        Vertex,
        "layout(set = 2, binding = 3) readonly buffer Lights { vec4 first; } lights;
         void main() { gl_Position = lights.first; }",
    );
    for target in [Msl, Hlsl, Emit::Glsl, Essl, Emit::Wgsl] {
        let [alone, among_others] = [vertex, GLSL_FRAGMENT].map(|source| source.to(target, &[]));

        assert_eq!(resource(&alone, "lights")["buffer"], resource(&among_others, "lights")["buffer"], "{target}");
    }
}

const ARRAY_THEN_TEXTURE: Source = Glsl(
    Fragment,
    "layout(binding = 1) uniform sampler2D cascades[3];
     layout(binding = 2) uniform sampler2D albedo;
     layout(binding = 3) uniform sampler2D never_read;
     layout(location = 0) out vec4 colour;
     void main() { colour = texture(cascades[2], vec2(0)) + texture(albedo, vec2(0)); }",
);

#[test]
fn an_overlap_names_the_override_that_ends_it() {
    let refusal = ARRAY_THEN_TEXTURE.try_to(Msl, &[]).unwrap_err().to_string();
    assert_contains(&refusal, &["`cascades`", "`albedo`", "--slot msl:0.2:texture=N", "[translation.slots.msl]"]);

    let moved = ARRAY_THEN_TEXTURE.to(Msl, &["slot=msl:0.2:texture=4,sampler=4"]);
    let expected =
        json!({ "name": "albedo", "kind": "combined_sampler", "set": 0, "binding": 2, "texture": 4, "sampler": 4 });
    assert_eq!(resource(&moved, "albedo"), &expected);
}

#[test]
fn hlsl_gives_an_array_a_space_of_its_own() {
    let from_wgsl = Wgsl(
        "enable wgpu_binding_array;
         @group(0) @binding(1) var filters: binding_array<sampler, 3>;
         @group(0) @binding(2) var albedo: texture_2d<f32>;
         @group(0) @binding(3) var<uniform> pick: array<vec4u, 2>;
         @fragment fn main() -> @location(0) vec4f { return textureSample(albedo, filters[pick[1].x], vec2f()); }",
    );
    let text = from_wgsl.text(Hlsl, &[]);

    assert_contains(&ARRAY_THEN_TEXTURE.text(Hlsl, &[]), &["cascades[3] : register(t0, space1001)", "(t2, space0)"]);
    assert_contains(&text, &["SamplerState filters[3] : register(s0, space1001);", "albedo.Sample(filters["]);
    assert!(!text.contains("naga") && text.matches('[').count() == text.matches(']').count(), "{text}");
}

#[test]
fn a_resource_that_fits_no_slot_is_refused() {
    let far = Wgsl(
        "@group(9) @binding(40) var<storage, read_write> far: u32; @compute @workgroup_size(1) fn main() { far = 1; }",
    );
    let cases: [(Emit, &[&str], &str); 3] = [
        (Msl, &[], "no default slot"),
        (Essl, &[], "no default slot"),
        (Msl, &["slot=msl:9.40:buffer=31"], "past the last, 30"),
    ];
    for (target, settings, problem) in cases {
        let refusal = far.try_to(target, settings).unwrap_err().reason;

        assert_contains(&refusal, &["`far`", problem, &format!("--slot {target}:9.40:buffer=N")]);
    }
}

#[test]
fn lengths_and_workgroup_counts_arrive_the_same_way_from_both_languages() {
    let from_glsl = Glsl(
        Compute,
        "layout(local_size_x = 1) in;
         layout(binding = 3) buffer Items { uint items[]; };
         void main() { items[0] = items.length() + gl_NumWorkGroups.x; }",
    );
    let from_wgsl = Wgsl(
        "@group(0) @binding(3) var<storage, read_write> items: array<u32>;
         @compute @workgroup_size(1) fn main(@builtin(num_workgroups) groups: vec3u) { items[0] = arrayLength(&items) + groups.x; }",
    );
    for source in [from_glsl, from_wgsl] {
        let (msl, hlsl) = (source.to(Msl, &[]), source.to(Hlsl, &[]));

        assert_contains(&msl.files[0].1, &["spvBufferSizeConstants[3]", "[[buffer(30)]]"]);
        assert_eq!(resource(&msl, "buffer_sizes")["buffer"], 30);
        assert_contains(&hlsl.files[0].1, &["register(b1, space999)"]);
        assert_eq!(resource(&hlsl, "workgroup_count")["registers"], json!(["b1"]));
    }
}

#[test]
fn opengl_gives_a_texture_one_unit_for_each_sampler() {
    let source = Wgsl(
        "@group(0) @binding(0) var depths: texture_depth_2d;
         @group(0) @binding(1) var plain: sampler;
         @group(0) @binding(2) var comparing: sampler_comparison;
         @fragment fn main() -> @location(0) f32 {
             return textureSampleCompare(depths, comparing, vec2f(), 0.5) + textureSample(depths, plain, vec2f());
         }",
    );
    let translation = source.to(Essl, &[]);
    let resources = translation.mapping["entry_points"][0]["resources"].as_array().unwrap();
    let units: Vec<_> =
        resources.iter().map(|unit| json!([unit["sampled_with"]["binding"], unit["texture"]])).collect();

    assert_eq!(units, [json!([1, 0]), json!([2, 64])]);
    assert_contains(&translation.files[0].1, &["0) uniform highp sampler2D ", "64) uniform highp sampler2DShadow "]);
}

#[test]
#[ignore = "needs spirv-opt 2025.2 or later"]
fn wgsl_splits_a_combined_sampler() {
    let source = Glsl(
        Fragment,
        "layout(set = 1, binding = 2) uniform sampler2D albedo;
         layout(set = 1, binding = 3) uniform texture2D detail;
         layout(set = 1, binding = 4) uniform sampler nearest;
         layout(location = 0) out vec4 colour;
         vec4 centre(sampler2D image) { return texture(image, vec2(0.5)) + texelFetch(image, ivec2(0), 0); }
         void main() { colour = centre(albedo) * texture(sampler2D(detail, nearest), vec2(0)); }",
    );
    let translation = source.to_wgsl_with_spirv_opt();
    let albedo = resource(&translation, "albedo");

    assert_eq!(json!([albedo["space"], albedo["texture"], albedo["sampler"]]), json!([1, 2, 502]));
    assert_contains(&translation.files[0].1, &["@group(1) @binding(2)", "@group(1) @binding(502)", "@binding(4)"]);
}
