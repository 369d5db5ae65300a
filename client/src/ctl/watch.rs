//! `shaderctl watch`: listens to a builder in the daemon, and asks again whenever the daemon is lost.

use super::app::App;
use super::arguments::Watch;
use super::diagnostics::Format;
use super::live_view::LiveView;
use super::report::Reporter;
use crate::socket::{Break, Connection, unexpected_reply};
use shaderd_builder::{Outputs, Plan, Result};
use shaderd_platform::Draft;
use shaderd_platform::files::file_id;
use shaderd_protocol::watch::{Batch, Event};
use shaderd_protocol::{BuildSpec, Reply, Request};
use std::io;
use std::time::Duration;

/// A manifest of up to this many outputs is saved with each batch. A larger one would delay the next save.
const SMALL_MANIFEST: usize = 200;
const QUIET: Duration = Duration::from_millis(300);

/// What lasts from one connection to the next.
struct Listener<'a> {
    spec: BuildSpec,
    /// Only its folders are kept up to date.
    plan: Plan,
    /// `None` when the events are passed on as they are.
    outputs: Option<Outputs>,
    report: &'a mut Reporter,
    view: LiveView,
    batches: u64,
}

impl App {
    pub(super) fn watch(&mut self, arguments: Watch) -> Result<()> {
        let spec = self.folder_spec(arguments.folder, arguments.out)?;
        let plan = Plan { units: Vec::new(), ..Plan::new(&spec)? };
        if plan.output_dir.to_str().is_none() {
            return Err(
                format!("events cannot name {}, which is not UTF-8; rename it", plan.output_dir.display()).into()
            );
        }
        if arguments.until_stdin_closes {
            std::thread::spawn(|| {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                Draft::exit_after(0)
            });
        }
        if arguments.bytes {
            self.report.format = Format::Json;
        }
        let inspector = Box::new(self.client.sibling());
        let outputs = (!arguments.bytes).then(|| Outputs::new(&plan, &spec, Some(inspector)));
        let view = LiveView::new(&self.report);
        let mut listener = Listener { spec, plan, outputs, report: &mut self.report, view, batches: 0 };
        self.client.exchange(true, |connection| listener.follow(connection))?;
        // A child of ours sees the files that we do.
        self.client.avoid_daemon();
        self.client.exchange(true, |connection| listener.follow(connection))?;
        Err(format!("the daemon does not see the folder {}", listener.spec.path.display()).into())
    }
}

impl Listener<'_> {
    /// Returns only if the daemon sees other files than we do.
    fn follow(&mut self, connection: &mut Connection) -> std::result::Result<(), Break> {
        // A checkout can take the folder away for a while, and only a running watch follows that.
        while !self.spec.path.is_dir() {
            std::thread::sleep(Duration::from_millis(200));
        }
        connection.send(&Request::Watch(self.spec.clone().into(), file_id(&self.spec.path)))?;
        let (mut gathered, mut lacks_outputs) = (Batch::default(), false);
        loop {
            let event = match connection.receive()? {
                Reply::Event(json) => Event::parse(&json).map_err(io::Error::from)?,
                Reply::OtherFiles => return Ok(()),
                _ => return Err(unexpected_reply().into()),
            };
            let Some(batch) = event.and_then(|event| gathered.gather(event)) else { continue };
            lacks_outputs |= self.outputs.as_ref().is_some_and(Outputs::has_lost_manifest);
            let needs_snapshot = lacks_outputs && !batch.summary.snapshot;
            lacks_outputs = !self.show(batch)?;
            if needs_snapshot {
                return Err(Break::Lost(io::Error::other("only a snapshot brings the missing outputs again")));
            }
            if let Some(outputs) = self.outputs.as_mut().filter(|outputs| outputs.count() > SMALL_MANIFEST)
                && connection.stays_quiet(QUIET)?
            {
                outputs.save_manifest();
            }
        }
    }

    /// A batch's files are all in place before any of its events is shown. False if one could not be written.
    fn show(&mut self, mut batch: Batch) -> Result<bool> {
        // Numbers go on, and a new daemon's snapshot is announced like any other.
        if batch.summary.snapshot && self.batches > 0 && !matches!(batch.events.first(), Some(Event::Resync)) {
            batch.events.insert(0, Event::Resync);
        }
        batch.summary.batch = Some(self.batches);
        self.batches += 1;
        let mut trouble = None;
        if let Some(outputs) = &mut self.outputs {
            outputs.follow(&mut batch);
            if outputs.count() <= SMALL_MANIFEST {
                outputs.save_manifest();
            }
            batch.summary.out.get_or_insert((&self.plan.output_dir).into()).0.clone_into(&mut self.plan.output_dir);
            batch.events.iter_mut().for_each(|event| self.plan.spell(event));
            // A watch outlasts a full disk, and the next save tries again.
            trouble = outputs.take_trouble();
            batch.events.extend(trouble.iter().map(Event::notice));
        }
        if self.report.is_json() {
            batch
                .events
                .iter()
                .chain([&Event::Summary(batch.summary)])
                .try_for_each(|event| self.report.json(event))?;
        } else {
            self.view.show(&batch, self.report)?;
        }
        self.report.flush().map(|()| trouble.is_none())
    }
}
