//! The check that the stages of a pipeline fit together, at the end of a build.

use super::App;
use super::report::shader_name;
use crate::error::Result;
use crate::link::unexpected_reply;
use serde::Deserialize;
use shaderd_config::{Pairing, Pipeline, Plan};
use shaderd_protocol::watch::Failed;
use shaderd_protocol::{Reply, Request};
use std::collections::HashSet;

impl App {
    /// `reflection` gives that of each unit which compiled. Returns the number of failures.
    pub(super) fn check_pipeline<'a>(
        &mut self,
        plan: &Plan,
        pipeline: &Pipeline,
        reflection: impl Fn(usize) -> Option<&'a str>,
    ) -> Result<usize> {
        let stage =
            |unit: usize| plan.units[unit].recipe.options.entry.as_ref().and_then(|_| first_stage(reflection(unit)?));
        let Pairing { combinations, unpaired, is_cut_short } = pipeline.pair(&plan.units, &reflection, stage);
        let title = if pipeline.name.is_empty() { String::new() } else { format!("pipeline `{}`: ", pipeline.name) };
        let name = |&unit: &usize| shader_name(&plan.source_path(&plan.units[unit]), &plan.units[unit].variant);
        if is_cut_short {
            self.report
                .notice(&format!("{title}only {} combinations of its variants are checked", combinations.len()))?;
        } else if let [first, others @ ..] = &unpaired[..] {
            let others = if others.is_empty() { String::new() } else { format!(", like {} more", others.len()) };
            self.report.notice(&format!(
                "{title}{} has no partner in another stage, and is not checked{others}",
                name(first)
            ))?;
        }

        let (mut reported, mut failures) = (HashSet::new(), 0);
        for units in combinations {
            let stages = units
                .iter()
                .map(|&unit| Some((plan.source_path(&plan.units[unit]), reflection(unit)?.as_bytes().to_vec().into())));
            // A stage that did not compile has had its own error.
            let Some(stages) = stages.collect() else { continue };
            let Reply::Mismatches(mut diagnostics) = self.client.call(&Request::CheckPipeline(stages))? else {
                return Err(unexpected_reply());
            };
            diagnostics.retain(|mismatch| reported.insert(mismatch.message.clone()));
            let Some(source) = diagnostics.first().map(|first| first.file.clone()) else { continue };
            let mut variants =
                units.iter().map(|&unit| &plan.units[unit]).filter(|unit| !unit.variant.is_empty()).peekable();
            let help = variants
                .peek()
                .map(|_| format!("it was checked as {}", Vec::from_iter(units.iter().map(name)).join(", ")));
            for mismatch in &mut diagnostics {
                mismatch.message.insert_str(0, &title);
                mismatch.help.clone_from(&help);
            }
            let variant = variants.find(|unit| plan.source_path(unit) == source).map(|unit| unit.variant.clone());
            failures += 1;
            self.report.failed(Failed { source, variant: variant.unwrap_or_default(), diagnostics })?;
        }
        Ok(failures)
    }
}

fn first_stage(reflection: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Reflection {
        entry_points: Vec<EntryPoint>,
    }
    #[derive(Deserialize)]
    struct EntryPoint {
        execution_model: String,
    }
    Some(serde_json::from_str::<Reflection>(reflection).ok()?.entry_points.into_iter().next()?.execution_model)
}
