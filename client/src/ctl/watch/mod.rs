//! `shaderctl watch`: subscribes, and subscribes again whenever the daemon is lost.

mod mirror;
mod view;

use super::App;
use super::arguments::Watch;
use crate::error::{Error, Result};
use crate::files::OutputFolder;
use crate::link::{Break, Connection};
use mirror::Mirror;
use shaderd_config::Plan;
use shaderd_protocol::os;
use shaderd_protocol::watch::{Event, Subscription, Summary, VERSION};
use std::io::{self, BufRead};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use view::View;

/// What the subscriber keeps from one connection to the next.
struct Session {
    /// `None` when the events are passed on as they are.
    mirror: Option<Mirror>,
    view: View,
    batches: u64,
}

enum Ended {
    Refused(String),
    NeedsSnapshot,
}

impl App {
    pub(super) fn watch(&mut self, arguments: Watch) -> Result<()> {
        let (folder, flags) = (arguments.folder.path, self.flags_for_daemon(arguments.folder.flags)?);
        let output_dir = Plan::for_folder(&folder, arguments.out.as_deref(), self.plan_options(&flags))?.output_dir;
        let output = OutputFolder::new(output_dir, arguments.out.is_none().then(|| folder.clone()));
        if arguments.until_stdin_closes {
            std::thread::spawn(|| {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                std::process::exit(0)
            });
        }
        if arguments.bytes {
            self.report.format = super::report::Format::Json;
        }
        let settings = &self.client.settings.request;
        let mut subscription = Subscription {
            version: VERSION,
            watch: (&folder).into(),
            working_dir: Some((&self.client.working_dir).into()),
            out: arguments.out.map(Into::into),
            flags,
            search_path: settings.search_path.clone(),
            tools: settings.tools.clone(),
            limits: settings.limits,
            folder_id: None,
        };
        let mirror = (!arguments.bytes).then(|| Mirror::new(folder.clone(), output, self.client.sibling()));
        let mut session = Session { mirror, view: View::new(&self.report), batches: 0 };
        let mut needs_one_off = false;
        loop {
            // A checkout can take the folder away for a while, and only a running watch follows that.
            while !folder.is_dir() {
                std::thread::sleep(Duration::from_millis(200));
            }
            subscription.folder_id = folder.metadata().ok().map(|found| (found.dev(), found.ino()));
            let connection = if needs_one_off { self.client.connect_one_off() } else { self.client.connect() }?;
            match self.follow(connection, &subscription, &mut session) {
                // The daemon sees other files than we do, as from a container. A child of ours sees ours.
                Ok(Ended::Refused(_)) if !needs_one_off => needs_one_off = true,
                Ok(Ended::NeedsSnapshot) => {}
                Ok(Ended::Refused(refusal)) => return Err(Error::Other(refusal)),
                Err(Break::Lost(error)) => self.client.count_loss(&error)?,
                Err(Break::Failed(error)) => return Err(error),
            }
        }
    }

    fn follow(
        &mut self,
        mut connection: Connection,
        subscription: &Subscription,
        session: &mut Session,
    ) -> std::result::Result<Ended, Break> {
        let request = serde_json::to_string(subscription).expect("a subscription serialises") + "\n";
        os::View::send_own(connection.input.get_ref(), request.as_bytes())?;
        let (mut events, mut line) = (Vec::new(), String::new());
        loop {
            if let Some(mirror) =
                session.mirror.as_mut().filter(|_| events.is_empty() && connection.input.buffer().is_empty())
            {
                mirror.save_manifest_when_quiet(connection.input.get_ref())?;
            }
            line.clear();
            if connection.input.read_line(&mut line)? == 0 {
                return Err(Break::Lost(io::ErrorKind::UnexpectedEof.into()));
            }
            match Event::parse(&line).map_err(io::Error::from)? {
                Some(Event::Refused(refusal)) => return Ok(Ended::Refused(refusal.message)),
                Some(Event::Summary(summary)) => {
                    self.client.forget_losses();
                    let needs_snapshot =
                        !summary.snapshot && session.mirror.as_ref().is_some_and(Mirror::lacks_outputs);
                    self.apply(std::mem::take(&mut events), summary, session)?;
                    if needs_snapshot {
                        return Ok(Ended::NeedsSnapshot);
                    }
                }
                event => events.extend(event),
            }
        }
    }

    fn apply(&mut self, mut events: Vec<Event>, mut summary: Summary, session: &mut Session) -> Result<()> {
        // Numbers go on, and a new daemon's snapshot is announced like any other.
        if summary.snapshot && session.batches > 0 && !matches!(events.first(), Some(Event::Resync)) {
            events.insert(0, Event::Resync);
        }
        summary.batch = Some(session.batches);
        session.batches += 1;
        if let Some(mirror) = &mut session.mirror {
            events = mirror.apply(events, &mut summary)?;
        }
        if self.report.is_json() {
            events.iter().chain([&Event::Summary(summary)]).try_for_each(|event| self.report.json(event))?;
            return self.report.flush();
        }
        session.view.show(events, &summary, &mut self.report)
    }
}
