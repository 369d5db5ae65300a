use crate::support::assert_contains;
use shaderd_model::TranslationOptions;

const TABLE: &str = r#"
flip-y = true
msl-version = 3.0
msl-platform = "ios"
hlsl-version = "6.2"
hlsl-first-vertex = true
glsl-version = 330
glsl-dialect = "opengl"
essl-version = "300 es"

[slots]
packing = "compact"

[slots.msl]
"0.1" = { texture = 3, sampler = 2 }
push-constants = { buffer = 0 }

[slots.hlsl]
2 = { space = 7 }
"#;

#[test]
fn flags_say_what_the_table_says() {
    let flags = [
        ("flip-y", ""),
        ("msl-version", "3.0"),
        ("msl-platform", "ios"),
        ("hlsl-version", "6_2"),
        ("hlsl-first-vertex", ""),
        ("slots", "compact"),
        ("glsl-version", "330"),
        ("glsl-dialect", "opengl"),
        ("essl-version", "300"),
        ("slot", "msl:0.1:texture=3,sampler=2"),
        ("slot", "msl:push-constants:buffer=0"),
        ("slot", "hlsl:2:space=7"),
    ];
    let mut options = TranslationOptions::default();
    for (name, value) in flags {
        options.set(name, value).unwrap();
    }

    assert_eq!(options, toml::from_str(TABLE).unwrap());
}

#[test]
fn options_survive_postcard_and_json() {
    for options in [toml::from_str(TABLE).unwrap(), TranslationOptions::default()] {
        assert_eq!(options, postcard::from_bytes(&postcard::to_stdvec(&options).unwrap()).unwrap());
        assert_eq!(options, serde_json::from_str(&serde_json::to_string(&options).unwrap()).unwrap());
    }
}

#[test]
fn every_listed_flag_is_known_and_checks_its_value() {
    for (name, ..) in TranslationOptions::SETTINGS {
        assert_contains(&TranslationOptions::default().set(name, "nonsense").unwrap_err(), &["`nonsense`"]);
    }
}

#[test]
fn a_bad_table_says_what_would_do() {
    let cases = [
        ("msl-version = 2.7", "`2.4`"),
        ("essl-version = 450", "`310`"),
        ("flip = true", "`flip-y`"),
        ("slots = \"packed\"", "`compact`"),
        ("slots.metal = {}", "`msl`"),
        ("slots.msl.sky = {}", "`SET.BINDING`"),
        ("slots.msl.\"0.1\" = { slot = 1 }", "`buffer`"),
    ];
    for (table, advice) in cases {
        assert_contains(toml::from_str::<TranslationOptions>(table).unwrap_err().message(), &[advice]);
    }
}
