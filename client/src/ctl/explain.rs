//! `shaderctl explain`.

use super::app::App;
use super::arguments::Explain;
use crate::socket::unexpected_reply;
use shaderd_builder::{Error, Result, shader_name, variant_units};
use shaderd_protocol::{Explanation, Job, Reply, Request};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

impl App {
    pub(super) fn explanations(&mut self, jobs: Vec<Job>) -> Result<Vec<Explanation>> {
        let Reply::Explained(explanations) = self.client.call(&Request::Explain(jobs))? else {
            return Err(unexpected_reply());
        };
        Ok(explanations)
    }

    pub(super) fn explain(&mut self, arguments: Explain) -> Result<()> {
        arguments.file.metadata().map_err(Error::file("read", &arguments.file))?;
        let spec = self.spec(&arguments.file, None, arguments.flags)?;
        let units = variant_units(&spec, arguments.variant.as_deref())?;
        for explanation in self.explanations(units.iter().map(|unit| unit.job(Path::new("."))).collect())? {
            self.report.result(&explanation, describe(&explanation).join("\n  "))?;
        }
        Ok(())
    }
}

fn describe(found: &Explanation) -> Vec<String> {
    let name = shader_name(&found.source, &found.variant);
    if found.passed_over {
        return vec![format!("{name}: passed over, as a header or a library with no entry point")];
    }
    let state = match &found.outdated {
        _ if found.cached => "cached".to_owned(),
        Some(reason) => format!("not cached: {reason}"),
        None => "not cached".to_owned(),
    };
    let mut lines = vec![format!("{name}: {state}"), format!("key           {}", found.key)];
    lines.extend(found.last_rebuild.iter().map(|rebuild| {
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(rebuild.unix_time));
        format!("last rebuilt  {time}, because {}", rebuild.reason)
    }));
    lines.extend(found.inputs.iter().map(|input| {
        format!("input         {:12.12}  {}", input.hash.as_deref().unwrap_or("(gone)"), input.path.display())
    }));
    lines.extend(found.absent.iter().map(|path| format!("not found     {}", path.display())));
    lines
}
