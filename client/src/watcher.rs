use crate::{Built, Event, Notice, Shaders, Summary};
use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

const RETRY_DELAY: Duration = Duration::from_millis(500);

/// What one save did. Apply it whole, so that the stages of a pipeline swap together.
#[derive(Debug)]
pub struct Batch {
    pub events: Vec<Event>,
    /// With `snapshot` set, the events list every shader. That is so for the first batch, and after a reconnection.
    pub summary: Summary,
}

impl Batch {
    pub fn built(&self) -> impl Iterator<Item = &Built> {
        self.events.iter().filter_map(|event| if let Event::Built(built) = event { Some(built) } else { None })
    }
}

/// `shaderctl` ends when its standard input closes.
type Lifeline = Mutex<Option<ChildStdin>>;

/// A subscription that reconnects by itself. It ends when dropped.
pub struct Watcher {
    batches: Receiver<Batch>,
    _lifeline: Arc<Lifeline>,
}

impl Shaders {
    /// Returns at once. Trouble, such as a missing `shaderctl`, arrives as a batch with an [`Event::Notice`].
    pub fn watch(self) -> Watcher {
        // With little room here, a program that stops polling holds the rest back, and gets a snapshot later.
        let (sender, batches) = sync_channel(4);
        let lifeline = Arc::<Lifeline>::default();
        let weak = Arc::downgrade(&lifeline);
        std::thread::spawn(move || {
            let mut last_trouble = String::new();
            while weak.strong_count() > 0 {
                let trouble = self.relay(&sender, &weak).unwrap_or_else(|error| self.cannot_start(&error));
                if !trouble.is_empty() && trouble != last_trouble {
                    let _ = sender.send(Batch {
                        events: vec![Event::Notice(Notice { message: trouble.clone() })],
                        summary: Summary::default(),
                    });
                }
                last_trouble = trouble;
                std::thread::sleep(RETRY_DELAY);
            }
        });
        Watcher { batches, _lifeline: lifeline }
    }

    /// Runs one `shaderctl` to its end, and gives what it had to complain of.
    fn relay(&self, batches: &SyncSender<Batch>, lifeline: &Weak<Lifeline>) -> std::io::Result<String> {
        let mut command = self.command(&["watch".into(), "--bytes".into(), "--until-stdin-closes".into()]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        if let Some(lifeline) = lifeline.upgrade() {
            *lifeline.lock().expect("never held in a panic") = stdin;
        } else {
            drop(stdin);
        }
        let mut events = Vec::new();
        for line in BufReader::new(child.stdout.take().expect("piped")).lines().map_while(Result::ok) {
            match Event::parse(&line).ok().flatten() {
                Some(Event::Summary(summary)) => {
                    drop(batches.send(Batch { events: std::mem::take(&mut events), summary }))
                }
                event => events.extend(event),
            }
        }
        let mut trouble = String::new();
        child.stderr.take().expect("piped").read_to_string(&mut trouble)?;
        child.wait()?;
        Ok(trouble.trim().to_owned())
    }
}

impl Watcher {
    /// The next batch, if one is ready. It never blocks, so call it every frame.
    pub fn poll(&self) -> Option<Batch> {
        self.batches.try_recv().ok()
    }

    /// For a program with nothing else to do.
    pub fn wait(&self, timeout: Duration) -> Option<Batch> {
        self.batches.recv_timeout(timeout).ok()
    }
}
