#![no_main]

// A recording reaches both drop-ins' parsers and runs nothing. Without slashes, no argument names a file outside the folder.
libfuzzer_sys::fuzz_target!(|line: &str| {
    let folder = tempfile::TempDir::new().unwrap();
    let (line, file) = (line.replace('/', ""), folder.path().join("commands.jsonl"));
    let arguments: Vec<_> = line.split(' ').collect();
    let call = |tool| serde_json::json!({ "version": 1, "tool": tool, "dir": "${root}", "args": arguments });
    let text = format!("{}\n{}\n", call("glslc"), call("glslang"));
    shaderd_commands::recording::parse(&text, &file, folder.path(), true).expect("a refused call is no error");
});
