//! Expands a group's matrix and named variants.

use crate::document::{Document, Error};
use crate::layer::{Axis, Layer, Scalar, table_with_layer};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Matrix {
    defines: BTreeMap<Spanned<String>, Vec<Scalar>>,
    overrides: BTreeMap<Spanned<String>, Vec<Scalar>>,
    entries: Vec<Scalar>,
    exclude: Vec<BTreeMap<Spanned<String>, Scalar>>,
}

table_with_layer!(NamedVariant { name: Option<Spanned<String>> });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    /// Safe in a file name. Empty for the shader as it is.
    pub name: String,
    /// By the user, and not by a matrix.
    pub is_named: bool,
    pub layer: Layer,
}

impl Matrix {
    fn axes(&self) -> Vec<(Axis<'_>, &[Scalar])> {
        let entry = (!self.entries.is_empty()).then_some((Axis::Entry, &self.entries[..]));
        let defines = self.defines.iter().map(|(name, values)| (Axis::Define(name.get_ref()), &values[..]));
        let overrides = self.overrides.iter().map(|(name, values)| (Axis::Override(name.get_ref()), &values[..]));
        entry.into_iter().chain(defines).chain(overrides).collect()
    }

    /// Before exclusions, so that a huge matrix is refused without being walked.
    pub fn size(&self) -> u64 {
        self.axes().iter().fold(1, |size: u64, (_, values)| size.saturating_mul(values.len() as u64))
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
            let Some((_, values)) = axes.iter().find(|(axis, _)| axis.name() == name.get_ref()) else {
                return Err(error(format!("the matrix has no `{name}`"))
                    .suggesting(name.get_ref(), axes.iter().map(|(axis, _)| axis.name())));
            };
            if !values.contains(value) {
                let values: Vec<_> = values.iter().map(Scalar::to_string).collect();
                let help = format!("its values are {}", values.join(", "));
                return Err(error(format!("`{name}` is never {value} in the matrix")).with_help(help));
            }
        }
        Ok(())
    }

    pub fn expand(&self) -> Vec<Variant> {
        let mut combinations = vec![Vec::new()];
        for (axis, values) in self.axes() {
            let longer = |earlier: &Vec<_>, value| [&earlier[..], &[(axis, value)]].concat();
            combinations =
                combinations.iter().flat_map(|earlier| values.iter().map(|value| longer(earlier, value))).collect();
        }
        let is_excluded = |chosen: &[(Axis, &Scalar)]| {
            let holds = |(name, value): (&Spanned<String>, &Scalar)| {
                chosen.iter().any(|(axis, chosen)| axis.name() == name.get_ref() && *chosen == value)
            };
            self.exclude.iter().any(|rule| rule.iter().all(holds))
        };
        combinations.iter().filter(|chosen| !is_excluded(chosen)).map(|chosen| variant(chosen)).collect()
    }
}

fn variant(chosen: &[(Axis, &Scalar)]) -> Variant {
    let mut layer = Layer::default();
    let mut parts = Vec::new();
    for &(axis, value) in chosen {
        match axis {
            Axis::Entry => layer.entry = Some(value.to_string()),
            Axis::Define(name) => _ = layer.defines.insert(name.to_owned(), value.clone()),
            Axis::Override(name) => _ = layer.overrides.insert(name.to_owned(), value.clone()),
        }
        parts.extend(match (axis, value) {
            (Axis::Entry, _) => Some(value.to_string()),
            (Axis::Define(name), Scalar::Bool(on)) => on.then(|| name.to_owned()),
            _ => Some(format!("{}-{value}", axis.name())),
        });
    }
    Variant { name: as_name(&parts.join(".")), is_named: false, layer }
}

pub(crate) fn as_name(text: &str) -> String {
    text.replace(|c| !is_name_character(c), "_")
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
