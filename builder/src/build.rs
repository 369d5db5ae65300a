//! A builder's first batch, run from a client: all of `build` and `warm`.

use crate::builder::Builder;
use crate::daemon::Daemon;
use crate::error::{Error, Result};
use crate::output::Outputs;
use crate::plan::{Delivery, Plan};
use shaderd_protocol::model::Emit;
use shaderd_protocol::watch::{Batch, Event, Summary};
use shaderd_protocol::{Job, JobResult};
use std::sync::Arc;

pub struct Finished {
    pub summary: Summary,
    /// What went wrong with the outputs, and is no one shader's fault.
    pub trouble: Option<Error>,
}

/// Runs every job of `plan`. `listen` gets each result with its events, and at the end those of no one job.
pub fn build(
    plan: &Arc<Plan>,
    mut outputs: Option<&mut Outputs>,
    list_inputs: bool,
    daemon: &mut dyn Daemon,
    mut listen: impl FnMut(Option<&JobResult>, &mut Vec<Event>) -> Result<()>,
) -> Result<Finished> {
    let delivery = if outputs.is_some() { Delivery::Missing } else { Delivery::Nothing };
    let mut builder = Builder::new(delivery);
    let mut batch = Batch { events: Vec::new(), summary: Summary { snapshot: true, ..Summary::default() } };
    builder.adopt(plan.clone(), &mut batch.events);
    let mut deliver = |result: Option<&JobResult>, batch: &mut Batch| {
        outputs.iter_mut().for_each(|outputs| outputs.apply(batch));
        batch.events.iter_mut().for_each(|event| plan.spell(event));
        listen(result, &mut batch.events).map(|()| batch.events.clear())
    };
    let make_job = |place| Job { list_inputs, ..plan.job(place, delivery) };
    daemon.compile_all(plan.units.len(), &make_job, &mut |place, mut result| {
        builder.report(place, &mut result, &mut batch);
        deliver(Some(&result), &mut batch)
    })?;
    builder.conclude(&mut batch, |stages| daemon.check_pipeline(stages))?;
    deliver(None, &mut batch)?;

    let out = batch.summary.out.take().filter(|_| outputs.is_some());
    let mut trouble = builder.has_collision().then(|| "two shaders would write one file".into());
    if let Some(outputs) = outputs {
        if !outputs.is_manifest_current() {
            // No reflection came with the outputs that were there already.
            let lacking = builder.units_reflecting(outputs.lacking_reflections());
            let make_job = |at: usize| Job { want: vec![Emit::Reflection], ..plan.job(lacking[at], Delivery::Nothing) };
            daemon.compile_all(lacking.len(), &make_job, &mut |_, result| {
                result.bytes(Emit::Reflection).into_iter().for_each(|json| outputs.add_reflection(json));
                Ok(())
            })?;
            outputs.save_manifest();
        }
        trouble = trouble.or(outputs.take_trouble());
    }
    // The process is about to end, and freeing this piece by piece is a tenth of a build with nothing to do.
    std::mem::forget(builder);
    Ok(Finished { summary: Summary { snapshot: false, out, ..batch.summary }, trouble })
}
