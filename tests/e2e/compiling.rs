use crate::support::*;

const OP_ENTRY_POINT: u16 = 15;

#[test]
fn every_glsl_stage_compiles_however_it_is_named() {
    let ray = "#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let stages = [
        ("vert", "vertex", 0, "void main() {}"),
        ("tesc", "tesscontrol", 1, "layout(vertices = 3) out; void main() {}"),
        ("tese", "tesseval", 2, "layout(triangles) in; void main() {}"),
        ("geom", "geometry", 3, "layout(points) in; layout(points, max_vertices = 1) out; void main() {}"),
        ("frag", "fragment", 4, "void main() {}"),
        ("comp", "compute", 5, "void main() {}"),
        ("rgen", "raygen", 5313, ray),
        ("rint", "intersect", 5314, ray),
        ("rahit", "anyhit", 5315, ray),
        ("rchit", "closest", 5316, ray),
        ("rmiss", "miss", 5317, ray),
        ("rcall", "callable", 5318, ray),
        ("task", "task", 5364, "#extension GL_EXT_mesh_shader : require\nvoid main() { EmitMeshTasksEXT(1, 1, 1); }"),
        (
            "mesh",
            "mesh",
            5365,
            "#extension GL_EXT_mesh_shader : require\nlayout(points, max_vertices = 1, max_primitives = 1) out; void main() {}",
        ),
    ];
    let sandbox = Sandbox::new();
    for (extension, name, model, body) in stages {
        let namings = [
            (format!("x.{extension}"), String::new(), String::new()),
            (format!("x.{extension}.glsl"), String::new(), String::new()),
            ("x.glsl".to_owned(), format!("#pragma shader_stage({name})"), String::new()),
            ("x.txt".to_owned(), String::new(), format!("--stage {extension}")),
        ];
        for (file, pragma, flag) in namings {
            sandbox.write(&file, format!("#version 460\n{pragma}\n{body}\n"));

            let module = sandbox.run(&format!("compile {file} {flag} -o -")).ok().bytes;

            let entry = instructions(&module).into_iter().find(|(opcode, _)| *opcode == OP_ENTRY_POINT).unwrap();
            assert_eq!(entry.1[0], model, "{file}");
            assert_eq!(module[5], if model > 5 { 5 } else { 3 }, "the SPIR-V version of {file}");
        }
    }
    sandbox.run("compile x.txt -o -").exits(1).says(&["x.txt", "--stage"]);
}

#[test]
fn each_target_has_its_spirv_version_in_both_languages() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("a.wgsl", &wgsl_storing(4001))]);
    for (vulkan, spirv) in [(0, 0), (1, 3), (2, 5), (3, 6), (4, 6)] {
        for file in ["a.comp", "a.wgsl"] {
            assert_eq!(
                sandbox.run(&format!("compile {file} -O --target-env=vulkan1.{vulkan} -o -")).ok().bytes[5],
                spirv
            );
        }
    }
}

#[test]
fn defines_include_folders_and_levels_take_effect() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include <k.glsl>")), ("lib/k.glsl", "#define K (BASE + 1)")]);
    let compile =
        |flags: &str| sandbox.run(&format!("compile -I lib -DBASE=1 -D BASE=4000 {flags} a.comp -o -")).ok().bytes;

    assert_eq!(stored(&compile("")), 4001);
    for level in ["-O", "-Os"] {
        assert!(stored(&compile(level)) == 4001 && compile(level).len() < compile("").len(), "{level}");
    }
    assert_eq!(compile("-O -O0"), compile(""));
}

#[test]
fn debug_information_credits_each_line_to_its_file() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing_k("#include \"lib/k.glsl\"\n#define K pick()")),
        ("lib/k.glsl", "\n\n\n\n\n\nuint pick() { return gl_LocalInvocationIndex; }\n"),
    ]);

    let text = sandbox.run("dis -g a.comp").ok().stdout;

    let id = |name: &str| {
        text.lines()
            .find(|line| line.ends_with(&format!("OpString \"{name}\"")))
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
    };
    assert!(
        text.contains(&format!("OpLine {} 7 ", id("lib/k.glsl")))
            && text.contains(&format!("OpLine {} 5 ", id("a.comp"))),
        "{text}"
    );
}

#[test]
fn a_pragma_reaches_the_compiler_as_written() {
    let sandbox = Sandbox::new();
    for (pragma, is_invariant) in [
        ("STDGL invariant(all)", true),
        ("STDGLinvariant(all)", false),
        ("STDGL\\\n invariant(all)", true),
        ("STDGL\\\ninvariant(all)", false),
    ] {
        sandbox.write(
            "a.vert",
            format!("#version 450\n#pragma {pragma}\nlayout(location = 0) out float x;\nvoid main() {{ x = 1; }}"),
        );

        assert_eq!(sandbox.run("dis a.vert").ok().stdout.contains("Invariant"), is_invariant);
    }
}

#[test]
fn wgsl_takes_an_entry_point_and_overrides() {
    let second = "override n: u32 = 2;\n@compute @workgroup_size(1) fn other() { value = n; }";
    let sandbox = Sandbox::with(&[("a.wgsl", &(wgsl_storing(1) + second))]);
    let entries = |module: &[u8]| instructions(module).iter().filter(|(opcode, _)| *opcode == OP_ENTRY_POINT).count();

    assert_eq!(entries(&sandbox.run("compile a.wgsl -o -").ok().bytes), 2);
    let picked = sandbox.run("compile a.wgsl --entry other --override n=4002 -o -").ok().bytes;
    assert_eq!((entries(&picked), stored(&picked)), (1, 4002));
    sandbox.run("compile a.wgsl --entry missing -o -").exits(1).says(&["missing", "other"]);
}

#[test]
fn reads_standard_input() {
    let sandbox = Sandbox::with(&[("k.glsl", "#define K 4001")]);

    assert_eq!(
        stored(&sandbox.ctl("compile - --stage comp -o -").fed(storing_k("#include \"k.glsl\"").as_bytes()).ok().bytes),
        4001
    );
    assert_eq!(
        stored(&sandbox.ctl("compile - --language wgsl -o -").fed(wgsl_storing(4002).as_bytes()).ok().bytes),
        4002
    );
}

#[test]
fn a_depfile_lists_every_input_as_text_on_a_miss_and_on_a_hit() {
    let sandbox =
        Sandbox::with(&[("a.comp", &storing_k("#include \"my lib/#$k.glsl\"")), ("my lib/#$k.glsl", "#define K 4001")]);
    for _ in 0..2 {
        sandbox.ctl("compile a.comp --depfile a.d -o").arg("a b.spv").ran().ok();

        assert_eq!(sandbox.text("a.d"), "a\\ b.spv: a.comp my\\ lib/\\#$$k.glsl\n");
        std::fs::remove_file(sandbox.path("a.d")).unwrap();
    }
}

#[test]
fn an_unchanged_output_still_gets_a_new_date() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.run("compile a.comp -o a.spv").ok();
    std::fs::File::open(sandbox.path("a.spv")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();

    sandbox.run("compile a.comp -o a.spv").ok();

    assert!(sandbox.path("a.spv").metadata().unwrap().modified().unwrap() > std::time::UNIX_EPOCH);
}

#[test]
fn nothing_invalid_leaves_unless_the_user_asks() {
    let no_origin = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\"
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%main = OpFunction %void None %fn\n%1 = OpLabel\nOpReturn\nOpFunctionEnd\n";
    let sandbox = Sandbox::with(&[("a.spvasm", no_origin)]);

    sandbox.ctl("compile a.spvasm -o opted-out.spv").env("SHADERD_VALIDATE", "0").ran().ok();
    sandbox.run("compile a.spvasm -o a.spv").exits(1).says(&["a.spvasm", "OriginUpperLeft", "SHADERD_VALIDATE=0"]);

    assert!(sandbox.exists("opted-out.spv") && !sandbox.exists("a.spv"));
}

#[test]
fn a_module_newer_than_the_validator_builds_and_says_so() {
    let sandbox = Sandbox::with(&[("a.comp", TOO_NEW)]);

    sandbox.run("build -O").ok().says(&["1 unchecked and 1 unoptimised"]);

    assert_eq!(sandbox.run("build -O --json").ok().named("built")[0]["caveats"]["unchecked"], true);
    assert_eq!(sandbox.counter("unoptimized"), 2);
    sandbox.run("dis a.comp").exits(1).says(&["current SPIRV-Tools"]);
}

#[test]
#[ignore = "needs a current SPIRV-Tools on PATH"]
fn a_newer_spirv_tools_is_used_for_such_a_module_and_is_in_its_key() {
    let sandbox = Sandbox::with(&[("a.comp", TOO_NEW)]);
    let with_tools = |arguments: &str| sandbox.tool(SHADERCTL).args(arguments.split(' ')).ran().ok();
    sandbox.build("-O --out without");

    let ran = with_tools("build -O --out with --json");

    assert_eq!((ran.counts(), &ran.named("summary")[0]["unchecked"]), ((1, 0), &0.into()));
    assert!(sandbox.read("with/a.comp.spv").len() < sandbox.read("without/a.comp.spv").len());
    assert_eq!(with_tools("build -O --out with --json").counts(), (0, 1));
    sandbox.run("build -O --out without").ok().says(&["1 cached", "0 written"]);
    sandbox.write("again.spvasm", with_tools("dis with/a.comp.spv").stdout);
    with_tools("compile again.spvasm -o again.spv");
    assert_eq!(sandbox.read("again.spv").len(), sandbox.read("with/a.comp.spv").len());
}

#[test]
fn an_embedded_header_compiles_as_cpp_and_holds_the_module() {
    let sandbox = Sandbox::with(&[("2 d/né.comp", &storing(4001))]);
    sandbox.build("--emit c,spirv");
    let main = "#include \"shaders-out/2 d/né.comp.h\"\n#include <stdio.h>
        int main() { fwrite(shader_2_d_nu00e9_comp_spv, sizeof shader_2_d_nu00e9_comp_spv, 1, stdout); }";
    sandbox.write("main.cpp", main);

    sandbox.tool("c++").args(["-Werror", "main.cpp", "-o", "main"]).ran().ok();

    assert_eq!(sandbox.command(sandbox.path("main")).ran().bytes, sandbox.read("shaders-out/2 d/né.comp.spv"));
}

#[test]
fn flip_y_negates_the_position_wherever_a_glsl_stage_hands_it_over() {
    const OP_F_NEGATE: u16 = 127;
    let geometry = "layout(points) in; layout(points, max_vertices = 3) out; void main() { gl_Position = vec4(1); EmitVertex(); EmitVertex(); EmitVertex(); }";
    let stages = [
        ("vert", "void main() { gl_Position = vec4(1); if (gl_VertexIndex > 0) return; }", 2),
        ("geom", geometry, 3),
        ("frag", "void main() {}", 0),
    ];
    let sandbox = Sandbox::new();
    for (stage, body, negations) in stages {
        let module = sandbox
            .ctl(&format!("compile - --stage {stage} --flip-y -o -"))
            .fed(format!("#version 450\n{body}").as_bytes())
            .ok()
            .bytes;

        assert_eq!(
            instructions(&module).iter().filter(|(opcode, _)| *opcode == OP_F_NEGATE).count(),
            negations,
            "{stage}"
        );
    }
}

#[test]
fn flip_y_and_remap_depth_reach_every_source_and_every_vertex() {
    let geometry = "#version 450\nlayout(points) in; layout(points, max_vertices = 2) out; void main() { gl_Position = vec4(1); EmitVertex(); EmitVertex(); }";
    let sandbox = Sandbox::with(&[("a.geom", geometry)]);
    sandbox.run("compile a.geom --emit spirv,spvasm -o a.spv").ok();

    for file in ["a.geom", "a.spv", "a.spvasm"] {
        let text = sandbox.run(&format!("compile {file} --flip-y --remap-depth --emit glsl -o -")).ok().stdout;

        let vertex = "gl_Position.y = -gl_Position.y;\n    gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;\n    EmitVertex();\n";
        assert!(
            text.matches(vertex).count() == 2 && text.ends_with("EmitVertex();\n}\n\n// Written by shaderd.\n"),
            "{text}"
        );
    }
}

#[test]
fn the_outputs_name_chooses_its_kind_and_no_input_is_overwritten() {
    let sandbox = Sandbox::with(&[
        ("a.wgsl", &wgsl_storing(4001)),
        ("b.comp", &storing_k("#include \"k.glsl\"")),
        ("k.glsl", "#define K 1"),
    ]);
    let before = sandbox.tree("");

    for arguments in [
        "a.wgsl --emit spirv,wgsl -o a.spv",
        "b.comp -o ./b.comp",
        "b.comp -o k.glsl",
        "b.comp -o b.spv --depfile k.glsl",
    ] {
        sandbox.run(&format!("compile {arguments}")).exits(2).says(&["own inputs"]);
    }

    assert!(sandbox.tree("") == before);
    sandbox.run("compile a.wgsl -o a.metal").ok();
    assert!(sandbox.text("a.metal").contains("kernel void"));
}

/// glslang alone gives 0, or whatever an earlier compile left in memory.
#[test]
fn a_constant_keeps_its_value_on_its_way_into_a_storage_only_type() {
    let sandbox = Sandbox::new();
    for (ty, constant, bits) in
        [("float16_t", "2000", 2000_f32.to_bits()), ("uint16_t", "4001.5", 4001), ("int8_t", "97.0", 97)]
    {
        let source = format!(
            "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n#extension GL_EXT_shader_8bit_storage : require
             layout(binding = 0) buffer Out {{ {ty} value; }};\nvoid main() {{ value = {ty}({constant}); }}"
        );

        let module = sandbox.ctl("compile - --stage comp -o -").fed(source.as_bytes()).ok().bytes;

        assert!(instructions(&module).iter().any(|(opcode, operands)| *opcode == 43 && operands[2] == bits), "{ty}");
    }
}

#[test]
fn an_override_costs_no_unused_binding_and_leaves_no_decoy() {
    let unused = "@group(0) @binding(3) var<uniform> idle: f32;\n@id(7) override k: u32 = 4001;\n";
    let sandbox = Sandbox::with(&[("a.wgsl", &(unused.to_owned() + &wgsl_storing(0).replace("0u", "k")))]);

    let bindings = &sandbox.run("reflect a.wgsl --json").ok().events()[0]["bindings"];
    let text = sandbox.run("compile a.wgsl --emit wgsl -o -").ok().stdout;

    assert_eq!((&bindings[1]["name"], &bindings[1]["used"]), (&"idle".into(), &false.into()));
    assert!(text.contains("@id(7) override k: u32 = 4001;"), "{text}");
}

#[test]
fn an_embedded_array_can_be_named_after_a_path() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);

    sandbox.run("compile a.comp -o a.h --embed-as sky/a.comp").ok();

    assert!(sandbox.text("a.h").contains(" sky_a_comp_spv[]"));
    sandbox.run("compile a.comp -o a.h --depfile a.h").exits(2).says(&["both an output and"]);
}

#[test]
fn a_module_that_crashes_the_bundled_optimiser_is_delivered_as_it_is() {
    let source = "#version 460\n#extension GL_ARM_tensors : require\nlayout(binding = 0) uniform tensorARM<float, 1> input_;
        layout(binding = 1) buffer Out { float value; };\nvoid main() { float read; tensorReadARM(input_, uint[](0), read); value = read; }";
    let sandbox = Sandbox::with(&[("a.comp", source)]);

    sandbox.run("compile a.comp -O -o a.spv").ok().says(&["0 unchecked and 1 unoptimised"]);

    assert_eq!(sandbox.read("a.spv"), sandbox.run("compile a.comp -o -").bytes);
}
