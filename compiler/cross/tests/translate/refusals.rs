use crate::support::{Source::*, assert_contains};
use shaderd_model::Emit::{self, Essl, Hlsl, Msl};
use shaderd_model::Stage::{Compute, Fragment, Geometry, Vertex};

#[test]
fn a_missing_feature_is_named_and_fails_only_its_target() {
    let geometry =
        Glsl(Geometry, "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }");
    let doubles = Glsl(Compute, "layout(binding = 0) buffer B { double d; }; void main() { d *= 2; }");
    let points = Glsl(Vertex, "void main() { gl_Position = vec4(0); gl_PointSize = 4; }");
    let carry =
        Glsl(Compute, "layout(binding = 0) buffer B { uint a, b, c; }; void main() { a = uaddCarry(a, a, b); }");
    let rows =
        Glsl(Vertex, "layout(binding = 0, row_major) uniform B { mat4 m; }; void main() { gl_Position = m[1]; }");
    let aliases = Glsl(
        Compute,
        "layout(binding = 0) buffer A { uint a; }; layout(binding = 0) buffer B { float b; }; void main() { b = a; }",
    );
    let stretched =
        Glsl(Fragment, "layout(binding = 0, std140) buffer B { float w[4]; }; void main() { gl_FragDepth = w[1]; }");
    let early = Glsl(Fragment, "layout(early_fragment_tests) in; void main() { discard; }");
    let levels = Wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>;
         @fragment fn main() -> @location(0) u32 { return textureNumLevels(t); }",
    );
    let cases = [
        (geometry, Msl, "geometry shaders"),
        (geometry, Emit::Wgsl, "geometry shaders"),
        (doubles, Msl, "64-bit floats"),
        (doubles, Emit::Wgsl, "64-bit floats"),
        (doubles, Essl, "FP64"),
        (points, Hlsl, "gl_PointSize"),
        (points, Emit::Wgsl, "gl_PointSize"),
        (carry, Hlsl, "uaddCarry()"),
        (rows, Emit::Wgsl, "row_major"),
        (aliases, Emit::Wgsl, "two variables at one binding"),
        (stretched, Emit::Wgsl, "strides in `B`"),
        (early, Emit::Wgsl, "early_fragment_tests"),
        (levels, Essl, "textureQueryLevels"),
    ];
    for (source, target, feature) in cases {
        let refusal = source.try_to(target, &[]).expect_err(feature).to_string();

        assert_contains(&refusal, &[target.name(), feature]);
        assert_contains(&source.text(Emit::Glsl, &[]), &["#version 450"]);
    }
}

#[test]
fn text_that_glslang_rejects_is_refused() {
    let clipping = Glsl(Vertex, "void main() { gl_Position = vec4(0); gl_ClipDistance[0] = 1; }");
    let compute = Wgsl("@compute @workgroup_size(1) fn main() {}");

    assert_contains(&clipping.try_to(Essl, &[]).unwrap_err().reason, &["glslang refuses", "clip_cull_distance"]);
    assert_contains(&compute.try_to(Essl, &["essl-version=300"]).unwrap_err().reason, &["--essl-version 310"]);
}
