//! `output-name`: an output's path below the output folder, without its extension.

use crate::variants::as_name;
use shaderd_protocol::model::Options;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Template(Arc<[Part]>);

#[derive(Debug, PartialEq)]
enum Part {
    Text(String),
    Dir,
    Name,
    Stem,
    Variant,
    Hash,
    Entry,
    Define(String),
}

/// 16 hex digits. Users' programs load files by names that hold it, so it never changes.
pub fn short_hash(text: &OsStr) -> String {
    blake3::hash(text.as_encoded_bytes()).to_hex()[..16].to_owned()
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.split('/').any(|name| ["", ".", ".."].contains(&name)) {
            return Err(format!(
                "`{text}` must name a file below the output folder, as `{{dir}}/{{stem}}.{{variant}}` does"
            ));
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').ok_or_else(|| format!("`{text}` has a `{{` with no `}}`"))?;
            let part = match field {
                "dir" => Part::Dir,
                "name" => Part::Name,
                "stem" => Part::Stem,
                "variant" => Part::Variant,
                "hash" => Part::Hash,
                "entry" => Part::Entry,
                _ if let Some(name) = field.strip_prefix("define:") => Part::Define(name.to_owned()),
                _ => {
                    let fields = "{dir}, {name}, {stem}, {variant}, {hash}, {entry} and {define:NAME}";
                    return Err(format!(
                        "there is no {{{field}}}; the fields are {fields}, and the extension is added"
                    ));
                }
            };
            parts.extend([Part::Text(before.to_owned()), part]);
            rest = after;
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(Self(parts.into()))
    }
}

impl Template {
    pub fn fill(&self, source: &Path, variant: &str, options: &Options) -> PathBuf {
        let value = |part: &Part| -> OsString {
            match part {
                Part::Text(text) => text.into(),
                Part::Dir => source.parent().unwrap_or(source).into(),
                Part::Name => source.file_name().unwrap_or_default().into(),
                Part::Stem => source.file_stem().unwrap_or_default().into(),
                Part::Variant => variant.into(),
                Part::Hash if variant.is_empty() => OsString::new(),
                Part::Hash => short_hash(variant.as_ref()).into(),
                Part::Entry => as_name(options.entry.as_deref().unwrap_or_default()).into(),
                Part::Define(name) => as_name(options.defines.get(name).map_or("", String::as_str)).into(),
            }
        };
        let mut filled = OsString::new();
        for (at, part) in self.0.iter().enumerate() {
            match (part, self.0.get(at + 1)) {
                // An empty field takes its separator with it.
                (Part::Text(text), Some(next)) if value(next).is_empty() => {
                    filled.push(text.strip_suffix(['.', '_', '-']).unwrap_or(text))
                }
                _ => filled.push(value(part)),
            }
        }
        Path::new(&filled).components().filter(|part| matches!(part, Component::Normal(_))).collect()
    }
}
