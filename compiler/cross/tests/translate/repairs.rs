//! Shaders that the translators would refuse or get wrong on their own.

use crate::support::{Source, Source::*, assert_contains};
use serde_json::json;
use shaderd_model::Emit::{self, Essl, Hlsl};
use shaderd_model::Stage::{Compute, Fragment, Geometry, Vertex};

#[test]
fn glsl_reaches_wgsl() {
    let cases: [(Source, &[&str]); 5] = [
        (
            Glsl(
                Vertex,
                "layout(location = 0) in mat2 turn; layout(location = 2) out Block { vec2 uv; int id; } block;
                 void main() { gl_Position = vec4(0); gl_PointSize = 1; block.uv = turn[1]; block.id = 1; }",
            ),
            &["@location(1) turn", "@location(2) ", "@location(3) @interpolate(flat)"],
        ),
        (
            Glsl(
                Fragment,
                "layout(location = 0) in Block { flat int id; noperspective float t; } block;
                 layout(location = 0) out vec4 targets[2];
                 void main() { targets[0] = vec4(block.id); targets[1] = vec4(block.t); }",
            ),
            &["@location(0) @interpolate(flat) id", "@location(1) @interpolate(linear) t", "@location(1) member"],
        ),
        (
            Glsl(
                Fragment,
                "layout(push_constant) uniform Draw { layout(offset = 64) float a; layout(offset = 96) float b; };
                 void main() { gl_FragDepth = a + b; }",
            ),
            &["@size(64) leading_gap", "@size(32) a"],
        ),
        (NewGlsl(Fragment, "void main() { if (gl_FragCoord.x < 1) discard; }"), &["discard;"]),
        (
            Glsl(Compute, "layout(binding = 0) writeonly buffer B { uint b; }; void main() { b = 1; }"),
            &["var<storage, read_write>"],
        ),
    ];
    for (source, expected) in cases {
        assert_contains(&source.text(Emit::Wgsl, &[]), expected);
    }
}

#[test]
fn qualifiers_of_varyings_reach_wgsl() {
    let varyings = |way| {
        format!(
            "layout(location = 0) centroid {way} vec2 a; layout(location = 1) {way} Block {{ sample float b; float c; }};"
        )
    };
    let vertex = varyings("out") + "void main() { gl_Position = vec4(0); a = vec2(0); b = c = 1; }";
    let fragment = varyings("in") + "void main() { gl_FragDepth = a.x + b + c; }";
    for source in [Glsl(Vertex, &vertex), Glsl(Fragment, &fragment)] {
        let text = source.text(Emit::Wgsl, &[]);

        assert_contains(&text, &["(0) @interpolate(perspective, centroid)", "(1) @interpolate(perspective, sample)"]);
        assert!(!text.contains("(2) @interpolate"), "{text}");
    }
}

#[test]
fn a_texture_look_up_reaches_wgsl_whole_or_is_refused() {
    let cases: [(&str, Result<&[&str], &str>); 10] = [
        ("texelFetchOffset(plain, at, 0, ivec2(0, 7)).x", Ok(&["+ vec2<i32>(0i, 7i)"])),
        ("texelFetch(layers, at.xyx, 0).x", Ok(&["textureLoad("])),
        ("texelFetchOffset(layers, at.xyx, 0, ivec2(0, 7)).x", Ok(&["0i, 7i"])),
        ("texture(layers, gl_FragCoord.xyz).x", Ok(&["round("])),
        ("textureSize(layers, 1).z", Ok(&["textureDimensions(", "textureNumLayers("])),
        ("textureLod(shadow, gl_FragCoord.xyz, 0)", Ok(&["textureSampleCompareLevel("])),
        ("textureGrad(shadow, gl_FragCoord.xyz, vec2(0), vec2(0))", Ok(&["textureSampleCompareLevel("])),
        ("textureLod(shadow, gl_FragCoord.xyz, 2)", Err("a level other than 0")),
        ("textureGrad(shadow, gl_FragCoord.xyz, vec2(0), vec2(1))", Err("gradients")),
        ("textureGatherOffset(plain, gl_FragCoord.xy, at).x", Err("offsets that are not constant")),
    ];
    for (lookup, expected) in cases {
        let text = format!(
            "layout(binding = 0) uniform texture2D a; layout(binding = 1) uniform texture2DArray b;
             layout(binding = 2) uniform texture2D c; layout(binding = 3) uniform sampler s;
             #define plain sampler2D(a, s)
             #define layers sampler2DArray(b, s)
             #define shadow sampler2DShadow(c, s)
             void main() {{ ivec2 at = ivec2(gl_FragCoord); gl_FragDepth = {lookup}; }}"
        );
        match (Glsl(Fragment, &text).try_to(Emit::Wgsl, &[]), expected) {
            (Ok(wgsl), Ok(pieces)) => assert_contains(&wgsl.files[0].1, pieces),
            (Err(refusal), Err(feature)) => assert_contains(&refusal.reason, &[feature]),
            (other, _) => panic!("{lookup}: {other:?}"),
        }
    }
}

#[test]
#[ignore = "needs spirv-opt 2025.2 or later"]
fn wgsl_fixes_only_the_constants_that_sizes_depend_on() {
    let text = "layout(local_size_x = 4, local_size_x_id = 0) in;
                layout(constant_id = 1) const int count = 3;
                layout(constant_id = 2) const float scale = 2;
                layout(binding = 0) buffer B { float b; };
                shared float tile[count * 2];
                void main() { b = tile[gl_LocalInvocationIndex] * scale; }";
    for source in [Glsl(Compute, text), NewGlsl(Compute, text)] {
        let translation = source.to_wgsl_with_spirv_opt();

        assert_eq!(translation.mapping["fixed_constants"], json!([0, 1]));
        assert_contains(
            &translation.files[0].1,
            &["@workgroup_size(4, 1, 1)", "array<f32, 6>", "@id(2) override scale"],
        );
    }
}

#[test]
fn discard_for_vulkan_1_3_reaches_opengl() {
    let source = NewGlsl(Fragment, "void main() { if (gl_FragCoord.x < 1) discard; }");

    assert_contains(&source.text(Essl, &[]), &["discard;"]);
}

#[test]
fn hlsl_holds_no_glsl() {
    let geometry = Glsl(
        Geometry,
        "layout(lines) in; layout(points, max_vertices = 1) out;
         void main() { gl_Position = gl_in[1].gl_Position; EmitVertex(); }",
    );
    let printing =
        Glsl(Compute, "#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"%d\", 1); }");

    assert_contains(&geometry.text(Hlsl, &[]), &["gl_Position = gl_PositionIn[1];"]);
    assert!(!printing.text(Hlsl, &[]).contains("debugPrintf"));
}

#[test]
fn hlsl_declares_each_register_once() {
    let aliases = Glsl(
        Compute,
        "layout(binding = 0) buffer A { uint v; } a; layout(binding = 0) buffer B { float v; } b; void main() { b.v = a.v; }",
    );

    assert_eq!(aliases.text(Hlsl, &[]).matches("register(u0, space0)").count(), 1);
}

#[test]
fn opengl_counts_the_layers_of_a_storage_image() {
    let source = Wgsl(
        "@group(0) @binding(0) var image: texture_storage_2d_array<r32uint, write>;
         @compute @workgroup_size(1) fn main() { textureStore(image, vec2u(), 0, vec4u(textureNumLayers(image))); }",
    );
    for settings in [&[][..], &["glsl-dialect=vulkan"]] {
        assert_contains(&source.text(Emit::Glsl, settings), &["imageSize("]);
    }
}

#[test]
fn a_ray_query_from_wgsl_reaches_metal() {
    let source = Wgsl(
        "enable wgpu_ray_query;
         @group(0) @binding(0) var scene: acceleration_structure;
         @group(0) @binding(1) var<storage, read_write> nearest: f32;
         @compute @workgroup_size(1) fn main() {
             var query: ray_query;
             rayQueryInitialize(&query, scene, RayDesc(0, 255, 0.1, 100, vec3f(), vec3f(0, 1, 0)));
             while rayQueryProceed(&query) {}
             nearest = rayQueryGetCommittedIntersection(&query).t;
         }",
    );

    assert_contains(&source.text(Emit::Msl, &[]), &["scene [[buffer(0)]]", ".get_committed_distance()"]);
}
