//! Names that are too long, and `output-name`.

use crate::support::*;
use serde_json::Value;

fn names(sandbox: &Sandbox) -> Vec<String> {
    let all = sandbox.tree("shaders-out").into_keys().map(|name| name.display().to_string());
    all.filter(|name| name != "shaderd-manifest.json").collect()
}

#[test]
fn only_an_overlong_name_becomes_a_hash_which_the_manifest_explains() {
    let longest = "v".repeat(255 - "a.comp..spv".len());
    let variants = [(longest.clone(), 4001), (format!("{longest}1"), 4002), (format!("{longest}2"), 4003)];
    let tables = variants.iter().map(|(name, k)| format!("[[group.variant]]\nname = '{name}'\ndefines.K = {k}\n"));
    let project = format!("[[group]]\nsources = ['a.comp']\n{}", tables.collect::<String>());
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("")), ("shaderd.toml", &project)]);

    sandbox.build("");

    let hashed =
        |variant: &str| format!("a.comp.{}.spv", &blake3::hash(format!("a.comp.{variant}").as_bytes()).to_hex()[..16]);
    let files = [format!("a.comp.{longest}.spv"), hashed(&variants[1].0), hashed(&variants[2].0)];
    let manifest: Value = serde_json::from_slice(&sandbox.read("shaders-out/shaderd-manifest.json")).unwrap();
    for ((variant, k), file) in variants.iter().zip(files) {
        let entry = manifest["outputs"].as_array().unwrap().iter().find(|entry| entry["variant"] == **variant).unwrap();
        assert_eq!(entry["file"], *file);
        assert_eq!(stored(&sandbox.read(format!("shaders-out/{file}"))), *k);
    }
    sandbox.run("build").ok().says(&["0 written"]);
}

#[test]
fn a_template_names_the_outputs() {
    let hash = &blake3::hash(b"K-4002").to_hex()[..16];
    let cases = [
        ("{dir}/{stem}_{variant}", ["a.spv".to_owned(), "post/b_K-4002.spv".to_owned()]),
        ("{define:K}/{name}", ["4002/b.comp.spv".to_owned(), "a.comp.spv".to_owned()]),
        ("all/{stem}-{hash}", ["all/a.spv".to_owned(), format!("all/b-{hash}.spv")]),
    ];
    for (template, expected) in cases {
        let project = format!("output-name = '{template}'\n[[group]]\nsources = ['post']\nmatrix.defines.K = [4002]");
        let sandbox =
            Sandbox::with(&[("a.comp", &storing(4001)), ("post/b.comp", &storing_k("")), ("shaderd.toml", &project)]);

        sandbox.build("");

        assert_eq!(names(&sandbox), expected);
        sandbox.run("variants post/b.comp --as post/b.comp").ok().says(&["'K-4002' -> ", ".spv"]);
        sandbox.run("compile a.comp -o own.spv --emit spirv,msl").ok();
        assert!(sandbox.exists("own.metal"));
    }
}

#[test]
fn a_template_cannot_lose_an_output_or_leave_the_folder() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.comp", &storing(4002))]);
    let cases = [
        ("same", "would both write"),
        ("../{name}", "below the output"),
        ("/{name}", "below the output"),
        ("{nome}", "{name}"),
    ];
    for (template, complaint) in cases {
        sandbox.run(&format!("build --output-name {template}")).exits(2).says(&[complaint]);
    }
    assert!(!sandbox.exists("shaders-out"));

    sandbox.build("--output-name {define:UP}/{name} -DUP=..");

    assert_eq!(names(&sandbox), ["a.comp.spv", "b.comp.spv"]);
}
