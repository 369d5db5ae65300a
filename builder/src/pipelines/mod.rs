//! The check that the stages of a pipeline fit together.

mod pairing;

use crate::daemon::Stages;
use crate::plan::{Pipeline, Plan, shader_name};
use pairing::Pairing;
use serde_json::{Value, value::RawValue};
use shaderd_protocol::Message;
use shaderd_protocol::watch::Event;
use std::collections::HashSet;

/// Gives a `failed` event for each combination that does not fit, and notices of what went unchecked.
/// `reflection` gives that of each unit which compiled.
pub fn check<'a, E>(
    plan: &Plan,
    pipeline: &Pipeline,
    reflection: impl Fn(usize) -> Option<&'a RawValue>,
    mut mismatches: impl FnMut(Stages) -> Result<Vec<Message>, E>,
) -> Result<Vec<Event>, E> {
    let reflection = |place| reflection(place).map(RawValue::get);
    let stage = |place: usize| {
        let json = plan.units[place].recipe.options.entry.as_ref().and_then(|_| reflection(place))?;
        Some(serde_json::from_str::<Value>(json).ok()?["entry_points"][0]["execution_model"].to_string())
    };
    let Pairing { combinations, unpaired, is_cut_short } = pipeline.pair(&plan.units, reflection, stage);
    let title = if pipeline.name.is_empty() { String::new() } else { format!("pipeline `{}`: ", pipeline.name) };
    let path = |place: usize| plan.source_path(&plan.units[place]);
    let name = |&place: &usize| shader_name(&path(place), &plan.units[place].variant.name);
    let mut events = Vec::new();
    if is_cut_short {
        events.push(Event::notice(format!(
            "{title}only {} combinations of its variants are checked",
            combinations.len()
        )));
    } else if let [first, others @ ..] = &unpaired[..] {
        let others = if others.is_empty() { String::new() } else { format!(", like {} more", others.len()) };
        events.push(Event::notice(format!(
            "{title}{} has no partner in another stage, and is not checked{others}",
            name(first)
        )));
    }

    let mut reported = HashSet::new();
    for places in combinations {
        let stages = places.iter().map(|&place| Some((path(place), reflection(place)?.as_bytes().to_vec().into())));
        // A stage that did not compile has had its own error.
        let Some(stages) = stages.collect() else { continue };
        let mut diagnostics = mismatches(stages)?;
        diagnostics.retain(|mismatch| reported.insert(mismatch.message.clone()));
        let Some(first) = diagnostics.first() else { continue };
        let blamed = places.iter().find(|&&place| path(place) == first.file).unwrap_or(&places[0]);
        let has_variants = places.iter().any(|&place| !plan.units[place].variant.name.is_empty());
        let help = format!("it was checked as {}", Vec::from_iter(places.iter().map(name)).join(", "));
        for mismatch in &mut diagnostics {
            mismatch.message.insert_str(0, &title);
            mismatch.help = has_variants.then(|| help.clone());
        }
        events.extend(Event::failures(&plan.units[*blamed].shader(), &diagnostics));
    }
    Ok(events)
}
