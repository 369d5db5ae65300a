//! The ways in which the real compilers write a module into a file.

use crate::glslang::short_version_digits;
use std::borrow::Cow;

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_ne_bytes();

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Binary,
    /// glslc's `-mfmt=num` and `-mfmt=c`.
    Numbers,
    CInitializer,
    /// glslang's `-x`, or with `--vn` a whole array.
    Hex {
        variable: Option<String>,
    },
}

impl Format {
    pub fn render<'a>(&self, module: &'a [u8]) -> Cow<'a, [u8]> {
        let text = match self {
            Self::Binary => return module.into(),
            Self::Numbers => format!("{}\n", hex_lines(module, 4).join(",\n")),
            Self::CInitializer => format!("{{{}}}\n", hex_lines(module, 4).join(",\n")),
            Self::Hex { variable } => {
                let words = format!("\t{}\n", hex_lines(module, 8).join(",\n\t"));
                let body = match variable {
                    Some(name) => format!("\t #pragma once\nconst uint32_t {name}[] = {{\n{words}}};\n"),
                    None => words,
                };
                format!("\t// {}\n{body}", short_version_digits())
            }
        };
        text.into_bytes().into()
    }

    /// The module in a file of any format, if the file holds nothing else.
    pub fn read_back(file: &[u8]) -> Option<Cow<'_, [u8]>> {
        if file.starts_with(&MAGIC) {
            return Some(file.into());
        }
        let mut lines = str::from_utf8(file).ok()?.lines().map(str::trim).peekable();
        let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
        lines.next_if(|line| line.strip_prefix("// ").is_some_and(is_version));
        if lines.next_if_eq(&"#pragma once").is_some() {
            lines.next_if(|line| line.starts_with("const uint32_t ") && line.ends_with("[] = {"))?;
        }
        let literals = lines.flat_map(|line| line.split([',', '{', '}', ';'])).filter(|text| !text.is_empty());
        let word = |literal: &str| Some(u32::from_str_radix(literal.strip_prefix("0x")?, 16).ok()?.to_ne_bytes());
        let module = literals.map(word).collect::<Option<Vec<_>>>()?.concat();
        module.starts_with(&MAGIC).then(|| module.into())
    }
}

/// A module's words as C literals, `per_line` of them between commas on each line.
fn hex_lines(module: &[u8], per_line: usize) -> Vec<String> {
    let literal = |word: &[u8; 4]| format!("{:#010x}", u32::from_ne_bytes(*word));
    module.as_chunks().0.chunks(per_line).map(|words| words.iter().map(literal).collect::<Vec<_>>().join(",")).collect()
}
