//! OpenGL's shaders as people name and write them, and the files that a build leaves out.

use crate::support::*;
use serde_json::Value;

const LOOSE: &str = "#version 330 core
in vec2 uv;
uniform float gain;
uniform sampler2D first;
uniform sampler2D second;
out vec4 colour;
void main() { colour = gain * texture(first, uv) * texture(second, uv); }
";

#[test]
fn the_usual_names_are_stages_in_any_letter_case() {
    const OP_ENTRY_POINT: u16 = 15;
    let cases = [
        ("a.vs", "", 0),
        ("a.VSH", "", 0),
        ("a.tcs", "layout(vertices = 3) out;", 1),
        ("a.tes", "layout(triangles) in;", 2),
        ("a.gs", "layout(points) in; layout(points, max_vertices = 1) out;", 3),
        ("a.Fs", "", 4),
        ("a.fsh", "", 4),
        ("a.cs", "", 5),
        ("a.FRAG.Glsl", "", 4),
    ];
    let sandbox = Sandbox::with(&[("Program.cs", "class Program {}")]);
    for (name, layout, _) in cases {
        sandbox.write(name, format!("\u{feff}// Shader\r\n # version 430 core\r\n{layout}\r\nvoid main() {{}}"));
    }

    assert_eq!(sandbox.run("build --json --target-env=opengl").ok().named("built").len(), cases.len());

    for (name, _, model) in cases {
        let found = instructions(&sandbox.read(format!("shaders-out/{name}.spv")));
        assert_eq!(found.iter().find(|(opcode, _)| *opcode == OP_ENTRY_POINT).unwrap().1[0], model, "{name}");
    }
    sandbox.run("build --dry-run --target-env=opengl").ok().says(&["Program.cs is passed over: it has no #version"]);
}

#[test]
fn bindings_and_locations_are_assigned_unless_that_is_turned_off() {
    let sandbox = Sandbox::with(&[("a.fs", LOOSE)]);

    let reflection: Value = serde_json::from_str(&sandbox.run("reflect a.fs --target-env=opengl").ok().stdout).unwrap();

    let bindings = reflection["bindings"].as_array().unwrap();
    assert_eq!(bindings.iter().map(|found| found["location"].clone()).collect::<Vec<_>>(), [512, 513, 514]);
    assert_eq!([&bindings[1]["binding"], &bindings[2]["binding"]], [0, 1]);
    sandbox.run("build --target-env=opengl --auto-locations=false").exits(1).says(&["location"]);
}

#[test]
fn the_stages_of_a_program_share_no_uniform_location_unless_glslcs_numbers_are_asked_for() {
    let vertex = "#version 330 core\nuniform mat4 bones[100];\nuniform float size;\nvoid main() { gl_Position = size * bones[1][0]; }";
    let sandbox = Sandbox::with(&[("a.vs", vertex), ("a.fs", LOOSE)]);
    let locations = |arguments: &str| {
        let json = sandbox.run(&format!("reflect --target-env=opengl {arguments}")).ok().stdout;
        let reflection: Value = serde_json::from_str(&json).unwrap();
        reflection["bindings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["location"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };

    let (of_vertex, of_fragment) = (locations("a.vs"), locations("a.fs"));

    assert!(of_vertex.len() == 2 && of_vertex.iter().max() < of_fragment.iter().min());
    assert_eq!(locations("a.fs --auto-locations"), [0, 1, 2]);
}

#[test]
fn a_watch_builds_a_new_file_once_it_has_a_version() {
    let sandbox = Sandbox::with(&[("a.fs", "")]);
    let (watch, _) = sandbox.watch("--target-env=opengl");
    for name in ["a.fs", "b.fs"] {
        sandbox.save(name, LOOSE);
        watch.until("built", name);
    }
}

#[test]
fn whatever_looks_like_a_shader_is_built_or_counted_and_named() {
    let cases = [
        ("a.fs", "--target-env=opengl"),
        ("b.FX", "another language"),
        ("c.vp", "gives no stage"),
        ("d.glsl", "nothing names its stage"),
        ("excluded.comp", "excludes it"),
        ("ignored.comp", ".ignore"),
    ];
    let sandbox = Sandbox::with(&[
        ("blur.WGSL", &wgsl_storing(4001)),
        ("notes.txt", ""),
        (".ignore", "ignored.comp"),
        ("shaderd.toml", "exclude = ['excluded.comp']"),
    ]);
    cases.iter().for_each(|(name, _)| sandbox.write(name, LOOSE));

    let summary = sandbox.run("build --json").ok().named("summary").remove(0);
    let named = sandbox.run("build --json --dry-run").ok().named("passed_over");

    assert_eq!(stored(&sandbox.read("shaders-out/blur.WGSL.spv")), 4001);
    assert_eq!((summary["passed_over"].as_u64(), named.len()), (Some(6), 6));
    for (name, reason) in cases {
        let event = named.iter().find(|event| event["source"] == name).unwrap();
        assert!(event["reason"].as_str().unwrap().contains(reason), "{event}");
    }
}

#[test]
fn an_error_names_the_target_that_cures_it_and_no_other() {
    let vertex = |body: &str| format!("#version 460\n{body}\nvoid main() {{ gl_Position = vec4(K); }}");
    let cases = [
        ("a.frag", LOOSE.to_owned(), "vulkan1.1", Some("opengl")),
        ("a.vert", vertex("#define K gl_VertexID"), "vulkan1.1", Some("opengl")),
        ("a.vert", vertex("#define K gl_VertexIndex"), "opengl", Some("vulkan1.1")),
        ("a.vert", vertex("layout(push_constant) uniform P { float K; };"), "opengl", Some("vulkan1.1")),
        (
            "a.vert",
            vertex("#extension GL_KHR_shader_subgroup_basic : require\n#define K float(subgroupElect())"),
            "vulkan1.0",
            Some("vulkan1.1"),
        ),
        (
            "a.rgen",
            "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}".to_owned(),
            "vulkan1.1",
            Some("vulkan1.2"),
        ),
        ("a.vert", vertex("#define K gl_Nonsense"), "vulkan1.1", None),
    ];
    let sandbox = Sandbox::new();
    for (name, source, env, cure) in cases {
        sandbox.write(name, &source);

        let said = sandbox.run(&format!("compile {name} -o out.spv --target-env={env}")).exits(1).stderr;

        let named = said.split_once("compiles with --target-env=").and_then(|(_, rest)| rest.split(',').next());
        assert_eq!(named, cure, "{source}\n{said}");
    }
}
