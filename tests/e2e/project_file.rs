//! `shaderd.toml`, variants, and the user's own settings.

use crate::support::*;
use std::os::unix::fs::symlink;

fn output_names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    sandbox
        .tree(folder)
        .into_keys()
        .map(|name| name.display().to_string())
        .filter(|name| name != "shaderd-manifest.json")
        .collect()
}

#[test]
fn groups_outrank_the_top_and_flags_outrank_both() {
    let project = r#"
        sources = ["src"]
        exclude = ["src/draft*"]
        output = "build/spv"
        include = ["lib"]
        defines = { BASE = 4000 }

        [[group]]
        sources = ["src/**/b.*"]
        defines = { BASE = 5000 }
        stage = "comp"
    "#;
    let shader = storing_k("#include <k.glsl>");
    let files = ["src/a.comp", "src/deep/b.cs", "src/draft.comp", "other/c.comp"].map(|name| (name, shader.as_str()));
    let sandbox = Sandbox::with(&files);
    sandbox.write("shaderd.toml", project);
    sandbox.write("lib/k.glsl", "#define K (BASE + 1)");
    let values =
        || ["src/a.comp.spv", "src/deep/b.cs.spv"].map(|name| stored(&sandbox.read(format!("build/spv/{name}"))));

    assert_eq!(sandbox.build(""), (2, 0));
    assert_eq!(values(), [4001, 5001]);
    sandbox.build("-DBASE=6000");
    assert_eq!(values(), [6001, 6001]);

    // The file also governs a folder or a shader below it.
    assert_eq!(sandbox.build("src/deep"), (0, 1));
    assert_eq!(stored(&sandbox.ctl("compile b.cs -o -").current_dir(sandbox.path("src/deep")).ran().ok().bytes), 5001);
}

#[test]
fn a_wrong_key_or_value_is_an_error_with_its_line_and_the_nearest_name() {
    let cases = [
        ("\nincludes = []", ":2", "did you mean `include`?"),
        ("[[group]]\nsources = [\"*\"]\ndefine = {}", ":3", "did you mean `defines`?"),
        ("target-env = \"vulkan13\"", ":1", "did you mean `vulkan1.3`?"),
        ("stage = \"fragmnet\"", ":1", "did you mean `frag`?"),
        ("\n\nemit = [\"spriv\"]", ":3", "did you mean `spirv`?"),
        ("optimize = \"speed\"", ":1", "did you mean `performance`?"),
        ("target-env = \"1.2\"", ":1", "did you mean `vulkan1.2`?"),
        ("optimize = true", ":1", "`performance`"),
        ("flip-y = true", ":1", "[translation]"),
        ("[group]", ":1", "[[group]]"),
        ("emit = []", ":1", "at least one"),
        ("validate = \"yes\"", ":1", "expected a boolean"),
        ("debug = \"yes\"", ":1", "expected true, false or \"source\""),
        ("sources = [\"a[\"]", ":1", "unclosed"),
        ("version = 2\nnovelty = 1", ":1", "upgrade shaderd"),
        ("remote = \"redis://localhost\"", ":1", "unknown key"),
        ("[translation]\nmsl-versoin = \"2.3\"", ":2", "did you mean `msl-version`?"),
        ("[[pipeline]]\nshaders = [\"b.comp\"]", ":2", "did you mean `a.comp`?"),
        (
            "[[group]]\nsources = [\"*\"]\nmatrix.defines.SHADOWS = [1]\nmatrix.exclude = [{ SHADOW = 1 }]",
            ":4",
            "did you mean `SHADOWS`?",
        ),
    ];
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    for (text, line, advice) in cases {
        sandbox.write("shaderd.toml", text);

        sandbox.run("build").exits(2).says(&[&format!("shaderd.toml{line}"), advice]);
    }
}

#[test]
fn init_writes_a_file_that_builds_and_never_overwrites_one() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);

    sandbox.run("init").ok();

    assert_eq!(sandbox.build(""), (1, 0));
    sandbox.run("init").exits(2).says(&["shaderd.toml", "exists"]);
}

#[test]
fn a_cloned_project_cannot_write_outside_its_folder() {
    let sandbox = Sandbox::with(&[("p/sub/a.comp", &storing(4001)), ("outside/precious", "mine")]);
    let group = "[[group]]\nsources = [\"**\"]\n";
    let refused = [
        "output = \"../outside\"".to_owned(),
        "output = \"/tmp\"".to_owned(),
        format!("{group}variant = [{{ name = \"/../../../outside/x\" }}]"),
    ];
    for text in refused {
        sandbox.write("p/shaderd.toml", text);
        sandbox.run("build p").exits(2).says(&["shaderd.toml:"]);
    }
    sandbox.write("p/shaderd.toml", format!("{group}matrix.defines.X = [\"/../../../outside/x\"]"));
    sandbox.build("p");

    sandbox.write("p/shaderd.toml", "");
    for (link, target, code) in [
        ("shaders-out", "outside", 2),
        ("shaders-out/sub", "outside", 2),
        ("shaders-out/sub/a.comp.spv", "outside/precious", 0),
    ] {
        std::fs::remove_dir_all(sandbox.path("p/shaders-out")).unwrap();
        let link = sandbox.path("p").join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(sandbox.path(target), link).unwrap();
        sandbox.run("build p").exits(code);
    }
    assert_eq!(sandbox.tree("outside"), [("precious".into(), b"mine".into())].into());
}

#[test]
fn a_matrix_and_named_variants_give_predictable_files() {
    let project = r#"
        [[group]]
        sources = ["a.comp"]
        matrix.defines = { SHADOWS = [false, true], K = [4001, 4002] }
        matrix.exclude = [{ SHADOWS = true, K = 4001 }]
        variant = [{ name = "tuned", defines = { K = 4003 }, optimize = "size" }]

        [[group]]
        sources = ["b.wgsl"]
        matrix = { entries = ["one", "two"], overrides.n = [5001] }
    "#;
    let wgsl = "override n: u32;\n".to_owned()
        + &wgsl_storing(0).replace("main", "one").replace("0u", "n")
        + "@compute @workgroup_size(2) fn two() { value = n; }";
    let sandbox =
        Sandbox::with(&[("shaderd.toml", project), ("a.comp", &storing_k("")), ("b.wgsl", &wgsl), ("header.glsl", "")]);
    let expected = [
        ("a.comp.K-4001.spv", 4001),
        ("a.comp.K-4002.SHADOWS.spv", 4002),
        ("a.comp.K-4002.spv", 4002),
        ("a.comp.tuned.spv", 4003),
        ("b.wgsl.one.n-5001.spv", 5001),
        ("b.wgsl.two.n-5001.spv", 5001),
    ];

    sandbox
        .run("build --dry-run")
        .ok()
        .says(&["a.comp [K-4002.SHADOWS] -> shaders-out/a.comp.K-4002.SHADOWS.spv", "6 jobs"]);
    assert!(!sandbox.exists("shaders-out"));

    // SHADOWS changes nothing, so those two variants compile once.
    assert_eq!(sandbox.build(""), (5, 1));
    assert_eq!(output_names(&sandbox, "shaders-out"), expected.map(|(name, _)| name));
    let manifest: serde_json::Value =
        serde_json::from_slice(&sandbox.read("shaders-out/shaderd-manifest.json")).unwrap();
    for (entry, (name, value)) in manifest["outputs"].as_array().unwrap().iter().zip(expected) {
        let module = sandbox.read(format!("shaders-out/{name}"));
        assert_eq!(
            (stored(&module), &entry["file"], &entry["hash"]),
            (value, &name.into(), &blake3::hash(&module).to_string().into())
        );
        assert_eq!(format!("{}.{}.spv", entry["source"].as_str().unwrap(), entry["variant"].as_str().unwrap()), name);
        assert_eq!(
            manifest["reflections"][entry["reflection"].as_str().unwrap()]["interface_hash"],
            entry["interface"]
        );
    }
}

#[test]
fn two_jobs_for_one_path_are_an_error_before_anything_is_built() {
    let project = "[[group]]\nsources = [\"*\"]\nmatrix.defines.K = [4001]\nvariant = [{ name = \"K-4001\" }]";
    let sandbox = Sandbox::with(&[("shaderd.toml", project), ("a.comp", &storing_k(""))]);

    sandbox.run("build").exits(2).says(&["would both write a.comp.K-4001.spv"]);

    assert!(!sandbox.exists("shaders-out"));
}

#[test]
fn several_targets_come_from_one_compile_and_one_may_fail_alone() {
    let ray = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.wgsl", &wgsl_storing(4002)), ("c.rgen", ray)]);

    for _ in 0..2 {
        let ran = sandbox
            .run("build --json --emit spirv,msl,hlsl,glsl,essl,wgsl")
            .exits(1)
            .says(&["cannot translate to msl"]);
        let failed = ran.named("failed");
        assert_eq!(digest(&failed), ["failed c.rgen"; 4]);
        assert_eq!(Vec::from_iter(failed.iter().map(|event| &event["target"])), ["msl", "hlsl", "essl", "wgsl"]);
    }

    assert_eq!(sandbox.counter("misses"), 3);
    for extension in ["metal", "hlsl", "glsl", "essl", "wgsl"] {
        assert!(sandbox.text(&format!("shaders-out/a.comp.{extension}")).contains("4001"), "{extension}");
        assert!(sandbox.text(&format!("shaders-out/b.wgsl.{extension}")).contains("4002"), "{extension}");
    }
    assert!(
        sandbox.exists("shaders-out/c.rgen.spv")
            && sandbox.exists("shaders-out/c.rgen.glsl")
            && !sandbox.exists("shaders-out/c.rgen.metal")
    );
    sandbox.run("compile a.comp --emit msl,reflection --slot msl:0.0:buffer=9 -o one.metal").ok();
    assert!(sandbox.text("one.metal").contains("[[buffer(9)]]") && sandbox.text("one.json").contains("\"msl\""));
}

#[test]
fn the_environment_outranks_the_users_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("../.config/shaderd/config.toml", "version = 1\njobs = 3\ncache-size = \"70MB\"\n");

    let status = &sandbox.ctl("status --json").env("SHADERD_JOBS", "5").ran().ok().events()[0];

    assert_eq!((&status["workers"], &status["cache_limit_bytes"]), (&5.into(), &70_000_000.into()));
    sandbox.write("../.config/shaderd/config.toml", "\ncache-sise = 1");
    sandbox.run("status").exits(2).says(&["config.toml:2", "did you mean `cache-size`?"]);
    sandbox.write("../.config/shaderd/config.toml", "");
}

#[test]
fn a_crash_of_the_cross_compiler_fails_its_target_alone() {
    // SPIRV-Cross recurses without end on a buffer that is reached again through a struct.
    let source = "#version 460\n#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Node;
        struct Link { Node to; };\nlayout(binding = 0) buffer Root { Link first; };
        layout(buffer_reference) buffer Node { Link next; };\nvoid main() { Node node; node.next = first; }";
    let sandbox = Sandbox::with(&[("a.comp", source)]);

    sandbox.run("build --emit spirv,msl").exits(1).says(&["a.comp: cannot translate to msl", "crashed"]);

    assert!(sandbox.exists("shaders-out/a.comp.spv"));
}

#[test]
fn no_output_gets_a_name_that_would_mislead() {
    let project = "emit = [\"glsl\"]\n[[group]]\nsources = [\"*\"]\nvariant = [{ name = \"hi\" }, { name = \"hi.main\", entry = \"main\" }]";
    let sandbox = Sandbox::with(&[
        ("shaderd.toml", project),
        ("a.wgsl", &(wgsl_storing(4001) + "@compute @workgroup_size(2) fn other() {}")),
    ]);

    sandbox.run("build").exits(2).says(&["would both write a.wgsl.hi.main.glsl"]);
    sandbox.run("build --entry other").exits(2).says(&["`entry` is set both by a flag and by the variant `hi.main`"]);
}

#[test]
fn what_has_no_effect_on_a_build_is_named() {
    let sandbox = Sandbox::with(&[
        ("shaderd.toml", "sources = [\n'lib',\n'b.cmop']"),
        ("lib/shaderd.toml", "defines.K = 4002"),
        ("lib/a.comp", &storing(4001)),
    ]);

    sandbox.run("build").ok().says(&["shaderd.toml:3: this pattern", "lib/shaderd.toml has no effect"]);
}
