//! `build`, `watch` and `project add` with `--commands`.

use crate::calls::*;
use serde_json::json;

fn checkout() -> Sandbox {
    Sandbox::with(&[
        ("src/a.comp", &storing_k(&format!("{INCLUDES}\n#include \"k.h\""))),
        ("src/k.h", "#define K 4001"),
        ("src/b.comp", &storing_k("")),
    ])
}

/// Each call is a tool and its arguments, and is made in `build/`.
fn record(sandbox: &Sandbox, calls: &[&str]) {
    let line = |call: &&str| {
        let words: Vec<_> = call.split(' ').collect();
        format!("{}\n", json!({"version": 1, "tool": words[0], "dir": "${root}/build", "args": words[1..]}))
    };
    sandbox.save("calls.jsonl", calls.iter().map(line).collect::<String>());
}

#[test]
fn each_output_gets_the_bytes_of_its_own_command_in_its_own_format() {
    let mut sandbox = checkout();
    sandbox.write("build/.keep", "");
    sandbox.set("SHADERD_RECORD", sandbox.path("calls.jsonl"));
    let calls = [
        (GLSLC, "-DK=4009 ../src/b.comp -o kernel.bin"),
        (GLSLC, "-g ../src/a.comp -o kernel.bin"),
        (GLSLC, "-O -c -DK=4001 ../src/b.comp"),
        (GLSLC, "-S ../src/a.comp"),
        (GLSLC, "-mfmt=c ../src/a.comp -o c.inc"),
        (GLSLC, "-mfmt=num ../src/a.comp -o num.inc"),
        (GLSLC, "-E ../src/a.comp"),
        (GLSLANG, "-V -x ../src/a.comp -o hex.inc"),
        (GLSLANG, "-V --vn kernel -x ../src/a.comp -o kernel.h"),
        (GLSLANG, "-V ../src/a.comp"),
    ];
    let run_calls = || {
        for (program, arguments) in calls {
            sandbox.call(program, arguments).current_dir(sandbox.path("build")).ran().ok();
        }
        sandbox.tree("build")
    };
    let recorded = run_calls();
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();

    assert_eq!(sandbox.build("--commands calls.jsonl"), (0, 8));
    assert_eq!(sandbox.tree("build"), recorded);

    sandbox.write("src/k.h", "#define K 4002");
    let built = sandbox.run("build --json --commands calls.jsonl").ok().named("built");
    let rebuilt = sandbox.tree("build");
    assert_eq!(built.iter().filter(|event| event["change"] == "code").count(), 7);
    assert_eq!(rebuilt, run_calls());
    assert!(!sandbox.exists("shaderd-manifest.json"));
}

#[test]
fn emit_adds_files_beside_each_output_and_other_flags_are_refused() {
    let sandbox = checkout();
    record(&sandbox, &["glslc ../src/a.comp -o a.comp.spv", "glslang -V --vn a ../src/a.comp -o a.inc"]);

    sandbox.build("--commands calls.jsonl --emit msl,spirv");

    let names: Vec<_> = sandbox.tree("build").into_keys().map(|name| name.display().to_string()).collect();
    assert_eq!(names, ["a.comp.metal", "a.comp.spv", "a.inc", "a.inc.metal", "a.inc.spv"]);
    assert!(sandbox.text("build/a.inc.metal").contains("4001"));
    sandbox.run("build --commands calls.jsonl -O").exits(2).says(&["their own flags"]);
}

#[test]
fn a_watch_follows_headers_missing_sources_and_the_recording() {
    let sandbox = checkout();
    let (first, second) = ("glslc ../src/a.comp -o a.bin", "glslc -DK=4003 ../src/b.comp -o b.bin");
    record(&sandbox, &[first, second]);
    let (watch, _) = sandbox.watch("--commands calls.jsonl");

    sandbox.save("src/k.h", "#define K 4002");
    let batch = watch.batch();
    assert_eq!(digest(&batch), ["built src/a.comp code"]);
    assert_eq!((&batch[0]["output"], batch[0]["reflection"].is_object()), (&json!("build/a.bin"), true));
    assert_eq!(stored(&sandbox.read("build/a.bin")), 4002);

    record(&sandbox, &[&second.replace("4003", "4004"), "glslc ../src/c.comp -o c.bin"]);
    assert_eq!(digest(&watch.batch()), ["removed src/a.comp", "built src/b.comp code", "failed src/c.comp"]);
    assert_eq!([stored(&sandbox.read("build/a.bin")), stored(&sandbox.read("build/b.bin"))], [4002, 4004]);

    sandbox.save("src/c.comp", storing(4005));
    watch.until("built", "src/c.comp");
    sandbox.save("calls.jsonl", "{");
    watch.until("failed", "calls.jsonl");
    record(&sandbox, &[second]);
    watch.until("recovered", "calls.jsonl");
    assert_eq!(stored(&sandbox.read("build/b.bin")), 4003);
}

#[test]
fn an_added_recording_is_kept_up_to_date_across_a_restart() {
    let sandbox = checkout();
    record(&sandbox, &["glslc ../src/a.comp -o a.bin"]);
    let becomes = |value| {
        wait_until("the output", || sandbox.exists("build/a.bin") && stored(&sandbox.read("build/a.bin")) == value)
    };

    sandbox.run("project add --commands calls.jsonl").ok();
    becomes(4001);
    sandbox.run("stop").ok();
    sandbox.run("project list").ok().says(&["calls.jsonl"]);
    sandbox.save("src/k.h", "#define K 4002");

    becomes(4002);
    sandbox.run("project remove calls.jsonl").ok().says(&["no projects"]);
}

#[test]
fn only_what_a_compiler_wrote_is_replaced() {
    let sandbox = checkout();
    let own = [
        ("notes.txt", "mine"),
        ("__init__.py", ""),
        ("table.h", "// 1\n#pragma once\nconst uint32_t t[] = {\n0x07230203\n};\nint mine;"),
        ("guide.md", "Outputs say: Written by shaderd."),
        ("hand.spvasm", "; SPIR-V\nOpCapability Shader"),
    ];
    let entry = |file| json!({"source": "", "variant": "", "target": "spirv", "file": file, "hash": "", "interface": "", "reflection": ""});
    sandbox.write("shaderd-manifest.json", json!({"outputs": [entry("notes.txt")], "reflections": {}}).to_string());
    for (name, text) in own {
        sandbox.write(name, text);
        for format in ["-c", "-S", "-mfmt=c"] {
            record(&sandbox, &[&format!("glslc {format} ../src/a.comp -o ../{name}")]);

            sandbox.run("build --commands calls.jsonl").exits(2).says(&[name, "no shader compiler wrote"]);

            assert_eq!(sandbox.text(name), text);
        }
    }
}

#[test]
fn outside_its_checkout_a_recording_writes_only_below_the_named_folder() {
    let sandbox = checkout();
    let outside = sandbox.home.path().join("outside");
    sandbox.write(outside.join("keep"), "");
    sandbox.link(&outside, "build/link");
    let absolute = format!("{}/a.spv", outside.display());
    for output in ["../../outside/a.spv", "link/a.spv", &absolute] {
        record(&sandbox, &[&format!("glslc ../src/a.comp -o {output}")]);

        sandbox.run("build --commands calls.jsonl").exits(2).says(&["outside the checkout", "--out"]);
        sandbox.run("build --commands calls.jsonl --out ../outside/other").exits(2);
        assert_eq!(sandbox.tree(&outside).len(), 1);

        sandbox.build("--commands calls.jsonl --out ../outside");
        assert_eq!(stored(&sandbox.read(&absolute)), 4001);
        std::fs::remove_file(&absolute).unwrap();
    }
    for output in
        ["../.git/a.spv", "new/../../../outside/a.spv", "../../outside/new/../../a.spv", "../../outside/.git/a"]
    {
        record(&sandbox, &[&format!("glslc ../src/a.comp -o {output}")]);
        sandbox.run("build --commands calls.jsonl --out ../outside").exits(2).says(&["version-control"]);
    }
}

#[test]
fn a_command_that_cannot_be_repeated_is_named_and_runs_no_program() {
    let mut sandbox = checkout();
    sandbox.script("bin/glslc", &format!(": > '{}'", sandbox.path("ran").display()));
    sandbox.set("PATH", sandbox.path("bin"));
    sandbox.write("../secret", "password 1");
    record(
        &sandbox,
        &["glslc a.hlsl", "glslc -E ../src/a.comp -o text", "glslc -flimit-file ../../secret ../src/a.comp"],
    );

    let summary = sandbox.run("build --json --commands calls.jsonl").ok().named("summary").remove(0);
    let listed = sandbox.run("build --dry-run --commands calls.jsonl").ok();

    assert_eq!(summary["passed_over"], 3);
    assert!(!listed.says(&["line 1", "HLSL", "writes no module", "line 3"]).stdout.contains("password"));
    assert!(!sandbox.exists("ran") && !sandbox.exists("build"));
}

#[test]
fn a_recorded_werror_fails_with_a_path_that_the_user_can_open() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing_k(WARNS))]);
    record(&sandbox, &["glslc -Werror -DK=4001 ../src/a.comp"]);

    let failed = sandbox.run("build --json --commands calls.jsonl").exits(1).named("failed");

    assert!(sandbox.exists(failed[0]["diagnostics"][0]["file"].as_str().unwrap()));
    assert!(!sandbox.exists("build/a.spv"));
}
