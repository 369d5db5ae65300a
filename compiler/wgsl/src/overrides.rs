//! Picks the entry point and gives each `override` its value.

use crate::{
    problem::Problem,
    repair::ir::{let_operands, override_parts, subgroup_ids},
    validation,
};
use naga::{
    Module, Override, ScalarKind,
    back::{
        PipelineConstants,
        pipeline_constants::{PipelineConstantError, process_overrides},
    },
    valid::ModuleInfo,
};
use shaderd_model::Options;
use std::borrow::Cow;

/// Returns a module whose code uses no overrides, and no entry point but the chosen one.
pub fn resolve(
    mut module: Module,
    info: ModuleInfo,
    source: &str,
    options: &Options,
) -> Result<(Module, ModuleInfo), Problem> {
    let entry = options.entry.as_deref().map(|name| entry_point(&module, name)).transpose()?;
    let values = options.overrides.iter().map(|(name, text)| value(&module, name, text));
    let values = values.collect::<Result<PipelineConstants, _>>()?;
    let entry_count = module.entry_points.len();
    let entry = entry.filter(|_| entry_count > 1);
    if entry.is_none() && !module.overrides.is_empty() {
        module.entry_points.extend(keepers(&module));
    }
    let sizes = subgroup_ids::hide_sizes(&mut module);
    let process = |module: &Module| match process_overrides(module, &info, entry, &values)? {
        (Cow::Owned(module), info) => Ok(Some((module, info.into_owned()))),
        (Cow::Borrowed(_), _) => Ok(None),
    };
    let mut processed: Result<_, PipelineConstantError> = process(&module);
    if processed.is_err() {
        let_operands::apply(&mut module);
        processed = process(&module);
    }
    let outcome = processed.as_mut().map(|changed| changed.as_mut().map(|(module, _)| module));
    if override_parts::is_needed(outcome.map_err(|error| &*error)) {
        override_parts::apply(&mut module);
        processed = process(&module);
    }
    let processed = processed.map_err(|error| explain(&module, error, source).with_fair_blame())?;
    let (mut module, info) = processed.unwrap_or((module, info));
    sizes.restore(&mut module);
    module.entry_points.truncate(entry_count);
    Ok((module, info))
}

/// naga drops every unused binding from a module that has overrides, so each is lent an entry point that uses it.
fn keepers(module: &Module) -> Vec<naga::EntryPoint> {
    let template = naga::front::wgsl::parse_str("@compute @workgroup_size(1) fn keeper() {}").expect("valid WGSL");
    let bound = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
    let keeper = |(global, _): (naga::Handle<_>, _)| {
        let mut keeper = template.entry_points[0].clone();
        let mention =
            keeper.function.expressions.append(naga::Expression::GlobalVariable(global), naga::Span::UNDEFINED);
        keeper.function.named_expressions.insert(mention, "kept".to_owned());
        // No name in WGSL begins with a digit.
        naga::EntryPoint { name: global.index().to_string(), ..keeper }
    };
    bound.map(keeper).collect()
}

fn entry_point<'a>(module: &Module, name: &'a str) -> Result<(naga::ShaderStage, &'a str), Problem> {
    let found = module.entry_points.iter().find(|entry| entry.name == name);
    found.map(|entry| (entry.stage, name)).ok_or_else(|| {
        let names = module.entry_points.iter().map(|entry| entry.name.as_str());
        Problem::new(format!("there is no entry point `{name}`")).with_help(offer("entry points", names))
    })
}

/// naga's key for the override, and its value.
pub fn value(module: &Module, name: &str, text: &str) -> Result<(String, f64), Problem> {
    let (handle, declared) = find(module, name).ok_or_else(|| {
        let names = module.overrides.iter().filter_map(|(_, declared)| declared.name.as_deref());
        Problem::new(format!("there is no override `{name}`")).with_help(offer("overrides", names))
    })?;
    let scalar = module.types[declared.ty].inner.scalar().unwrap_or(naga::Scalar::F32);
    let value = parse(text.trim(), scalar).map_err(|expected| {
        Problem::new(format!("`{text}` is not a value for the override `{name}`"))
            .at(module.overrides.get_span(handle))
            .with_help(format!("give {expected}"))
    })?;
    Ok((declared.id.map_or_else(|| name.to_owned(), |id| id.to_string()), value))
}

pub fn find<'a>(module: &'a Module, name_or_id: &str) -> Option<(naga::Handle<Override>, &'a Override)> {
    let id = name_or_id.parse().ok();
    let mut overrides = module.overrides.iter();
    overrides.find(|(_, declared)| declared.name.as_deref() == Some(name_or_id) || id.is_some() && declared.id == id)
}

/// Reads a WGSL literal, or says what would do.
fn parse(text: &str, scalar: naga::Scalar) -> Result<f64, String> {
    let bits = u32::from(scalar.width) * 8;
    let integer = |suffix, least: i128, most: i128| {
        let digits = text.strip_suffix(suffix).unwrap_or(text);
        let value = match digits.to_ascii_lowercase().split_once("0x") {
            Some((sign @ ("" | "-"), hex)) => i128::from_str_radix(&format!("{sign}{hex}"), 16),
            _ => digits.parse(),
        };
        let value = value.ok().filter(|value| (least..=most).contains(value));
        value.map(|value| value as f64).ok_or_else(|| format!("a whole number from {least} to {most}"))
    };
    match scalar.kind {
        ScalarKind::Bool => match text {
            "true" | "1" => Ok(1.0),
            "false" | "0" => Ok(0.0),
            _ => Err("`true` or `false`".into()),
        },
        ScalarKind::Sint => integer('i', -(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        ScalarKind::Uint => integer('u', 0, (1 << bits) - 1),
        _ => {
            let most = match bits {
                16 => 65504.0,
                32 => f32::MAX.into(),
                _ => f64::MAX,
            };
            let value = text.strip_suffix(['f', 'h']).unwrap_or(text).parse::<f64>().ok();
            value.filter(|value| value.abs() <= most).ok_or_else(|| format!("a finite number that fits f{bits}"))
        }
    }
}

fn offer<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> String {
    match names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => format!("this shader has no {kind}"),
        names => format!("this shader's {kind} are {names}"),
    }
}

fn explain(module: &Module, error: PipelineConstantError, source: &str) -> Problem {
    match &error {
        PipelineConstantError::MissingValue(key) if let Some((handle, declared)) = find(module, key) => {
            let name = declared.name.as_ref().unwrap_or(key);
            Problem::new(format!("the override `{name}` has no value"))
                .at(module.overrides.get_span(handle))
                .with_help(format!("pass `--override {name}=VALUE`, or give it a default"))
        }
        PipelineConstantError::ValidationError(error) => validation::explain(error, source),
        _ => Problem::new(format!("cannot apply the overrides: {}", validation::with_causes(&error)))
            .with_help("check each `--override` and default against the expressions that use it"),
    }
}
