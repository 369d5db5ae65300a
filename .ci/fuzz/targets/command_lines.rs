#![no_main]

use shaderd_config::Settings;
use std::sync::LazyLock;

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings::load().unwrap());

// A recording reaches both drop-ins' parsers and runs nothing. Without slashes, no argument names a file outside the folder.
libfuzzer_sys::fuzz_target!(|line: &str| {
    let folder = tempfile::TempDir::new().unwrap();
    let (line, file) = (line.replace('/', ""), folder.path().join("commands.jsonl"));
    let arguments: Vec<_> = line.split(' ').collect();
    let call = |tool| serde_json::json!({ "version": 1, "tool": tool, "dir": "${root}", "args": arguments });
    std::fs::write(&file, format!("{}\n{}\n", call("glslc"), call("glslang"))).unwrap();
    shaderd_client::dropin::recorded_jobs(&file, folder.path(), &SETTINGS)
        .expect("a refused call makes no job, and no error");
});
