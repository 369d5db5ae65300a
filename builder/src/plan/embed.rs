//! `--emit c`. The header takes its names from the output's path, so it is made outside the cache.

use shaderd_protocol::model::Emit;
use std::fmt::Write;
use std::path::Path;

/// A header for C and C++ that holds `spirv`. `sky/dome.frag.h` declares `sky_dome_frag_spv`.
pub fn c_header(name: &Path, spirv: &[u8]) -> String {
    let stem = name.with_extension("");
    let stem = stem.to_string_lossy();
    let mut symbol: String =
        stem.trim_end_matches(".spv").chars().map(identifier_part).chain(["_spv".to_owned()]).collect();
    if !symbol.starts_with(|c: char| c.is_ascii_alphabetic()) {
        symbol.insert_str(0, "shader_");
    }
    let mut text = format!(
        "/* {} */\n#pragma once\n#include <stdint.h>\n\nstatic const uint32_t {symbol}[] = {{",
        Emit::SIGNATURE
    );
    for (index, word) in spirv.as_chunks().0.iter().enumerate() {
        let separator = if index % 8 == 0 { "\n    " } else { " " };
        write!(text, "{separator}{:#010x},", u32::from_ne_bytes(*word)).expect("a string grows");
    }
    text + "\n};\n"
}

fn identifier_part(c: char) -> String {
    match c {
        _ if c.is_ascii_alphanumeric() => c.into(),
        _ if c.is_ascii() => "_".into(),
        // Keeps names that differ only in their accents apart.
        _ => format!("u{:04x}", u32::from(c)),
    }
}
