use crate::support::{Source, Source::*, assert_contains};
use serde_json::json;
use shaderd_model::Emit::{self, Essl, Hlsl, Msl};
use shaderd_model::Stage::{Compute, Fragment, Vertex};

const TARGETS: [Emit; 5] = [Msl, Hlsl, Emit::Glsl, Essl, Emit::Wgsl];

const PIPELINE: Source = Wgsl(
    "struct Varyings { @builtin(position) position: vec4f, @location(1) shade: f32 }
     @vertex fn place(@location(0) corner: vec4f) -> Varyings { return Varyings(corner, 1); }
     @fragment fn main(varyings: Varyings) -> @location(0) vec4f { return vec4f(varyings.shade); }",
);
const GLSL_VERTEX: Source = Glsl(
    Vertex,
    "layout(location = 0) in vec4 corner; layout(location = 1) out float lit;
     void main() { gl_Position = corner; lit = 1; }",
);

#[test]
fn only_opengl_needs_a_file_for_each_entry_point() {
    for target in TARGETS {
        let labels: Vec<_> = PIPELINE.to(target, &[]).files.into_iter().map(|(entry, _)| entry).collect();
        let each = vec![Some("place".to_owned()), Some("main".to_owned())];

        assert_eq!(labels, if matches!(target, Emit::Glsl | Essl) { each } else { vec![None] }, "{target}");
    }
}

#[test]
fn the_mapping_reports_renamed_entry_points() {
    let cases = [
        (GLSL_VERTEX, Msl, 0, "main0"),
        (PIPELINE, Msl, 1, "main_"),
        (PIPELINE, Hlsl, 0, "place"),
        (PIPELINE, Essl, 0, "main"),
    ];
    for (source, target, index, name) in cases {
        let translation = source.to(target, &[]);

        assert_eq!(translation.mapping["entry_points"][index]["translated_name"], name);
        assert_contains(&translation.files[0].1, &[&format!(" {name}(")]);
    }
}

#[test]
fn varyings_from_both_languages_link() {
    let cases: [(Emit, &[&str], &str); 5] = [
        (Msl, &[], "user(locn1)"),
        (Hlsl, &[], ": TEXCOORD1;"),
        (Essl, &[], "layout(location = 1)"),
        (Essl, &["essl-version=300"], "out float _vs2fs_location1;"),
        (Emit::Glsl, &["glsl-version=410"], "layout(location = 1)"),
    ];
    for (target, settings, expected) in cases {
        for source in [PIPELINE, GLSL_VERTEX] {
            assert_contains(&source.text(target, settings), &[expected]);
        }
    }
}

#[test]
fn stages_may_give_one_name_to_different_blocks() {
    let vertex = Glsl(Vertex, "layout(binding = 0) uniform Params { vec4 a; }; void main() { gl_Position = a; }");
    let fragment = Glsl(Fragment, "layout(binding = 1) uniform Params { float b; }; void main() { gl_FragDepth = b; }");
    for (source, name) in [(vertex, "Params_vert"), (fragment, "Params_frag")] {
        let translation = source.to(Emit::Glsl, &["glsl-version=330"]);

        assert_eq!(translation.mapping["entry_points"][0]["resources"][0]["identifier"], name);
        assert_contains(&translation.files[0].1, &[&format!("uniform {name}\n")]);
    }
}

#[test]
fn clip_space_changes_only_where_asked() {
    for target in TARGETS {
        let is_opengl = matches!(target, Emit::Glsl | Essl);
        for source in [PIPELINE, GLSL_VERTEX] {
            let changes = |setting| source.text(target, &[setting]) != source.text(target, &[]);

            assert_eq!(changes("remap-depth=true"), is_opengl, "{target} {source:?}");
            // SPIR-V arrives flipped.
            assert_eq!(changes("flip-y=true"), matches!(source, Wgsl(_)), "{target} {source:?}");
        }
    }
}

#[test]
fn every_return_of_a_vertex_shader_is_adjusted() {
    let source = Wgsl(
        "@vertex fn main(@location(0) a: vec4f, @location(1) b: vec4f) -> @builtin(position) vec4f {
             if a.x > 0 { return a; }
             return b;
         }",
    );
    let text = source.text(Emit::Glsl, &["flip-y=true", "remap-depth=true"]);

    assert_eq!(text.matches("= -gl_Position.y;").count(), 2, "{text}");
    assert_eq!(text.matches(" - gl_Position.w;").count(), 2, "{text}");
}

#[test]
fn a_version_rises_to_what_the_shader_needs() {
    let halves = Wgsl(
        "enable f16; @group(0) @binding(0) var<storage, read_write> h: f16;
         @compute @workgroup_size(1) fn main() { h *= 2; }",
    );
    let waves = Glsl(
        Compute,
        "#extension GL_KHR_shader_subgroup_arithmetic : require
         layout(binding = 0) buffer Sum { uint sum; }; void main() { sum = subgroupAdd(1u); }",
    );
    let versions = [(PIPELINE, Hlsl), (waves, Hlsl), (halves, Hlsl), (waves, Msl), (PIPELINE, Essl)]
        .map(|(source, target)| source.to(target, &[]).mapping["version"].take());

    assert_eq!(json!(versions), json!(["5.1", "6.0", "6.2", "2.3", "310"]));
    assert_contains(&halves.try_to(Hlsl, &["hlsl-version=5.1"]).unwrap_err().reason, &["5.1", "--hlsl-version 6.2"]);
}

#[test]
fn glsl_is_for_vulkan_only_where_opengl_cannot_be_had() {
    let miss = Glsl(
        shaderd_model::Stage::Miss,
        "#extension GL_EXT_ray_tracing : require
         layout(location = 0) rayPayloadInEXT vec3 colour; void main() { colour = vec3(0); }",
    );

    assert_eq!(GLSL_VERTEX.to(Emit::Glsl, &[]).mapping["dialect"], "opengl");
    assert_eq!(PIPELINE.to(Emit::Glsl, &["glsl-dialect=vulkan"]).mapping["dialect"], "vulkan");
    assert_eq!(miss.to(Emit::Glsl, &[]).mapping["dialect"], "vulkan");
    for setting in ["glsl-dialect=opengl", "glsl-version=460"] {
        assert_contains(&miss.try_to(Emit::Glsl, &[setting]).unwrap_err().reason, &["ray tracing"]);
    }
}

#[test]
fn each_column_of_a_matrix_input_has_its_own_semantic() {
    let source = Glsl(Vertex, "layout(location = 5) in mat3 basis; void main() { gl_Position = basis[2].xyzz; }");

    assert_contains(&source.text(Hlsl, &[]), &["basis_0 : TEXCOORD5;", "basis_1 : TEXCOORD6;", "basis_2 : TEXCOORD7;"]);
}

#[test]
fn an_extension_is_reflected_and_in_essl_300_refused() {
    let from_glsl = Glsl(Fragment, "layout(location = 0) noperspective in float t; void main() { gl_FragDepth = t; }");
    let from_wgsl =
        Wgsl("@fragment fn main(@location(0) @interpolate(linear) t: f32) -> @location(0) f32 { return t; }");
    for source in [from_glsl, from_wgsl] {
        let extensions = source.to(Essl, &[]).mapping["entry_points"][0]["extensions"].take();

        assert_eq!(extensions, json!(["GL_NV_shader_noperspective_interpolation"]));
        assert_contains(&source.try_to(Essl, &["essl-version=300"]).unwrap_err().reason, &["linear", "interpolation"]);
    }
}

#[test]
fn names_change_only_where_the_target_has_a_use_for_them() {
    let source = Glsl(
        Compute,
        "layout(binding = 0) buffer Data { float rsqrt, new; } data;
         float rsqrt(float x) { return inversesqrt(x); } float average(float x) { return x; }
         void main() { data.rsqrt = rsqrt(average(data.new)); }",
    );

    assert_contains(
        &source.text(Msl, &[]),
        &["float rsqrt_(", "return rsqrt(x)", "float average(", "float new_;", "float rsqrt;"],
    );
    assert_contains(&source.text(Essl, &[]), &["float rsqrt(", "float average_(", "float new;"]);
}

#[test]
fn entry_points_and_resources_keep_their_names_where_they_can() {
    let source = Wgsl(
        "@group(0) @binding(0) var<storage, read_write> device: u32;
         @compute @workgroup_size(1) fn pass2() { device = 1; } @compute @workgroup_size(1) fn kernel() { device = 2; }",
    );
    let entries = source.to(Msl, &[]).mapping["entry_points"].take();

    assert_eq!(json!([entries[0]["translated_name"], entries[1]["translated_name"]]), json!(["pass2", "kernel_"]));
    assert_eq!(entries[1]["resources"][0]["name"], "device");
}

#[test]
fn wgsl_push_constants_are_a_plain_uniform_in_opengl() {
    let cases = [("Draw", "draw.fade", "push_constants_frag.fade"), ("vec2f", "draw.y", "vec2 push_constants_frag;")];
    for (ty, value, expected) in cases {
        let text = format!(
            "struct Draw {{ fade: f32 }} var<immediate> draw: {ty}; @fragment fn main() -> @location(0) f32 {{ return {value}; }}"
        );

        assert_contains(&Wgsl(&text).text(Essl, &[]), &[expected]);
    }
}

#[test]
fn subgroups_reach_opengl_and_hlsl() {
    let source = Wgsl(
        "enable subgroups; @group(0) @binding(0) var<storage, read_write> sum: u32;
         @compute @workgroup_size(8) fn main(@builtin(subgroup_id) id: u32, @builtin(num_subgroups) count: u32) {
             sum = subgroupShuffleXor(id, 1) + count;
         }",
    );

    assert_eq!(source.to(Emit::Glsl, &[]).mapping["dialect"], "opengl");
    assert_contains(&source.text(Essl, &[]), &["subgroupShuffleXor("]);
    assert_contains(
        &source.text(Hlsl, &[]),
        &["gl_LocalInvocationIndex / WaveGetLaneCount()", "+ 7u) / WaveGetLaneCount()"],
    );
}

#[test]
fn signed_arithmetic_wraps_on_metal() {
    let source = Glsl(Compute, "layout(binding = 0) buffer B { int a, b; } n; void main() { n.a = n.a * n.b; }");

    assert_contains(&source.text(Msl, &[]), &["int(uint(n.a) * uint(n.b))"]);
}
