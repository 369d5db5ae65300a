//! WESL packages that Cargo and npm have put on disk.

use crate::{
    project::{Project, assert_error},
    wesl::{ANSWER, assembly, main_using},
};

const WRONG: &str = "fn answer() -> u32 { return 1; }";
const APP: (&str, &str) = ("app/Cargo.toml", "[package]\nname = \"app\"");
const NOISE: &str = "[package]\nname = \"my-noise\"\nversion = \"2.0.0\"";
const LOCK: &str = r#"package = [
    { name = "app", version = "0.1.0", dependencies = ["my-noise 2.0.0"] },
    { name = "my-noise", version = "2.0.0", source = "registry+x" },
    { name = "my-noise", version = "3.0.0", source = "registry+x" },
]"#;

fn project(module: &str, files: &[(&str, &str)]) -> Project {
    let main = main_using("", &format!("{module}::answer()"));
    Project::new(&[&[("app/src/fx/main.wesl", main.as_str())], files].concat())
}

#[test]
fn a_crate_is_found_by_its_name() {
    let local = [("libs/my-noise/Cargo.toml", NOISE), ("libs/my-noise/src/math.wesl", ANSWER)];
    let cases: [(&str, &[(&str, &str)]); 10] = [
        ("package", &[APP, ("app/src/math.wesl", ANSWER)]),
        ("package", &[APP, ("math.wesl", ANSWER), ("app/src/math.wesl", WRONG)]),
        ("app", &[APP, ("app/shaders/math.wesl", ANSWER)]),
        ("my_noise", &[("app/Cargo.toml", "[build-dependencies]\nmy-noise = { path = \"../libs/my-noise\" }")]),
        ("my_noise", &[APP, ("Cargo.toml", "[workspace]\nmembers = [\"app\", \"libs/*\"]")]),
        ("my_noise", &[("app/Cargo.toml", "[patch.crates-io]\nmy-noise.path = \"../libs/my-noise\"")]),
        (
            "short",
            &[
                ("app/Cargo.toml", "[dependencies]\nshort.workspace = true"),
                (
                    "Cargo.toml",
                    "[workspace.dependencies]\nshort = { package = \"my-noise\", path = \"libs/my-noise\" }",
                ),
            ],
        ),
        (
            "my_noise",
            &[
                APP,
                ("app/Cargo.lock", LOCK),
                ("registry/my-noise-2.0.0/Cargo.toml", NOISE),
                ("registry/my-noise-2.0.0/wesl.toml", "[package]\nroot = \"gpu\""),
                ("registry/my-noise-2.0.0/gpu/math.wesl", ANSWER),
            ],
        ),
        (
            "my_noise",
            &[
                APP,
                ("app/Cargo.lock", LOCK),
                ("app/vendor/my-noise/Cargo.toml", NOISE),
                ("app/vendor/my-noise/src/shaders/math.wesl", ANSWER),
            ],
        ),
        (
            "ui",
            &[
                ("app/Cargo.toml", "[dependencies]\nui.path = \"../ui\""),
                ("ui/Cargo.toml", "[dependencies]\nmy-noise.path = \"../libs/my-noise\""),
                ("ui/src/math.wesl", "@publish import my_noise::math::answer;"),
            ],
        ),
    ];
    for (package, files) in cases {
        let mut project = project(&format!("{package}::math"), &[files, &local].concat());

        assert!(assembly(&mut project).contains("4242"), "{files:?}");
    }
}

#[test]
fn a_version_is_never_guessed() {
    let error = project("my_noise::math", &[("app/Cargo.toml", ""), ("app/Cargo.lock", LOCK)]).error();

    assert_error(&error, "app/src/fx/main.wesl:3", "several versions of `my_noise`");
}

#[test]
fn an_npm_package_is_found_by_its_name() {
    let bundle = |modules: &str| {
        format!("// Its modules.\nexport const weslBundle = {{ name: 'x', modules: {{\n{modules} }} }};")
    };
    let both = bundle(
        r#""./lib.wesl": "import package::deep::math::{answer as inner};\n// \"\\\nfn answer() -> u32 { return inner(); }",
        'deep/math.wgsl': `fn answer() -> u32 { return 42\u00342; }`,"#,
    );
    let one = bundle(&format!("math: '{ANSWER}'"));
    let cases = [
        ("my_noise", "node_modules/my-noise", "dist/weslBundle.js", both.as_str()),
        ("my_noise::deep::math", "app/node_modules/my_noise", "dist/weslBundle.js", &both),
        ("us__noise::math", "node_modules/@us/noise", "dist/math/weslBundle.js", &one),
        ("noise::math", "node_modules/noise", "shaders/math.wesl", ANSWER),
    ];
    for (module, folder, file, text) in cases {
        let (manifest, file) = (format!("{folder}/package.json"), format!("{folder}/{file}"));

        assert!(assembly(&mut project(module, &[(&manifest, "{}"), (&file, text)])).contains("4242"), "{module}");
    }
    let broken = one.replace("4242", "\\nmissing");
    let files = [("node_modules/noise/package.json", "{}"), ("node_modules/noise/dist/weslBundle.js", &broken)];
    assert_error(&project("noise::math", &files).error(), "node_modules/noise/dist/weslBundle.js:3", "`missing`");
}
