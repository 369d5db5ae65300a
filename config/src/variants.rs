//! Expands a group's matrix and named variants.

use crate::document::{Document, Error};
use crate::layer::{Layer, Scalar, table_with_layer};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;

/// The name by which an exclusion refers to the `entries` axis.
const ENTRY_AXIS: &str = "entry";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Matrix {
    defines: BTreeMap<Spanned<String>, Vec<Scalar>>,
    overrides: BTreeMap<Spanned<String>, Vec<Scalar>>,
    entries: Vec<String>,
    exclude: Vec<BTreeMap<Spanned<String>, Scalar>>,
}

table_with_layer!(NamedVariant { name: Option<Spanned<String>> });

#[derive(Default)]
pub struct Variant {
    /// Safe in a file name. Empty for the shader as it is.
    pub name: String,
    /// By the user, and not by a matrix.
    pub is_named: bool,
    pub layer: Layer,
}

/// What tells a shader's variants apart, by which those of a pipeline are paired.
#[derive(Debug, Default, PartialEq)]
pub struct Choice {
    pub(crate) is_named: bool,
    pub(crate) defines: Vec<String>,
    pub(crate) overrides: Vec<String>,
}

impl Variant {
    pub fn choice(&self) -> Choice {
        let [defines, overrides] =
            [&self.layer.defines, &self.layer.overrides].map(|set| set.keys().cloned().collect());
        Choice { is_named: self.is_named && !self.name.is_empty(), defines, overrides }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum AxisKind {
    Entry,
    Define,
    Override,
}

struct Axis<'a> {
    kind: AxisKind,
    name: &'a str,
    values: Vec<Scalar>,
}

impl Matrix {
    fn axes(&self) -> Vec<Axis<'_>> {
        let entries = self.entries.iter().cloned().map(Scalar::Text).collect::<Vec<_>>();
        let entry = (!entries.is_empty()).then_some(Axis { kind: AxisKind::Entry, name: ENTRY_AXIS, values: entries });
        let named = [(AxisKind::Define, &self.defines), (AxisKind::Override, &self.overrides)].into_iter().flat_map(
            |(kind, table)| {
                table.iter().map(move |(name, values)| Axis { kind, name: name.get_ref(), values: values.clone() })
            },
        );
        entry.into_iter().chain(named).collect()
    }

    /// Before exclusions, so that a huge matrix is refused without being walked.
    pub fn size(&self) -> u64 {
        self.axes().iter().fold(1, |size: u64, axis| size.saturating_mul(axis.values.len() as u64))
    }

    pub fn check(&self, document: &Document) -> Result<(), Error> {
        if let Some((name, _)) = self.defines.iter().chain(&self.overrides).find(|(_, values)| values.is_empty()) {
            return Err(document
                .error(name.span(), format_args!("`{name}` has no values"))
                .with_help("list at least one"));
        }
        let axes = self.axes();
        for (name, value) in self.exclude.iter().flatten() {
            let error = |message: String| document.error(name.span(), message);
            let Some(axis) = axes.iter().find(|axis| axis.name == name.get_ref()) else {
                return Err(error(format!("the matrix has no `{name}`"))
                    .suggesting(name.get_ref(), axes.iter().map(|axis| axis.name)));
            };
            if !axis.values.contains(value) {
                let values: Vec<_> = axis.values.iter().map(Scalar::to_string).collect();
                let help = format!("its values are {}", values.join(", "));
                return Err(error(format!("`{name}` is never {value} in the matrix")).with_help(help));
            }
        }
        Ok(())
    }

    pub fn expand(&self) -> Vec<Variant> {
        let axes = self.axes();
        let combination = |mut number: u64| {
            let mut chosen: Vec<_> = (axes.iter().rev())
                .map(|axis| {
                    let length = axis.values.len() as u64;
                    let value = &axis.values[(number % length) as usize];
                    number /= length;
                    (axis, value)
                })
                .collect();
            chosen.reverse();
            chosen
        };
        let is_excluded = |chosen: &[(&Axis, &Scalar)]| {
            let holds = |(name, value): (&Spanned<String>, &Scalar)| {
                chosen.iter().any(|(axis, chosen)| axis.name == name.get_ref() && *chosen == value)
            };
            self.exclude.iter().any(|rule| rule.iter().all(holds))
        };
        (0..self.size()).map(combination).filter(|chosen| !is_excluded(chosen)).map(|chosen| variant(&chosen)).collect()
    }
}

fn variant(chosen: &[(&Axis, &Scalar)]) -> Variant {
    let mut layer = Layer::default();
    let mut parts = Vec::new();
    for &(axis, value) in chosen {
        match axis.kind {
            AxisKind::Entry => layer.entry = Some(value.to_string()),
            AxisKind::Define => _ = layer.defines.insert(axis.name.to_owned(), value.clone()),
            AxisKind::Override => _ = layer.overrides.insert(axis.name.to_owned(), value.clone()),
        }
        parts.extend(match (axis.kind, value) {
            (AxisKind::Entry, _) => Some(value.to_string()),
            (AxisKind::Define, Scalar::Bool(on)) => on.then(|| axis.name.to_owned()),
            _ => Some(format!("{}-{value}", axis.name)),
        });
    }
    Variant { name: parts.join(".").replace(|c| !is_name_character(c), "_"), is_named: false, layer }
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

impl NamedVariant {
    pub fn variant(table: &Spanned<Self>, root: &Path, document: &Document) -> Result<Variant, Error> {
        let name =
            table.get_ref().name.as_ref().ok_or_else(|| document.error(table.span(), "a variant needs a `name`"))?;
        if !name.get_ref().chars().all(is_name_character) {
            let error = document.error(name.span(), format_args!("`{name}` cannot be part of a file name"));
            return Err(error.with_help("use letters, digits, `_`, `-` and `.`"));
        }
        Ok(Variant { name: name.get_ref().clone(), is_named: true, layer: table.get_ref().layer(root) })
    }
}
