use crate::{Batch, Event, Shaders};
use crossbeam::channel::{Receiver, Sender, bounded};
use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdin, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

const RETRY_DELAY: Duration = Duration::from_millis(500);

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
        let (sender, batches) = bounded(4);
        let lifeline = Arc::<Lifeline>::default();
        let weak = Arc::downgrade(&lifeline);
        std::thread::spawn(move || {
            let mut last_trouble = String::new();
            while weak.strong_count() > 0 {
                let trouble = self.relay(&sender, &weak).unwrap_or_else(|error| self.cannot_start(&error));
                if !trouble.is_empty() && trouble != last_trouble {
                    let _ = sender.send(Batch { events: vec![Event::notice(&trouble)], ..Batch::default() });
                }
                last_trouble = trouble;
                std::thread::sleep(RETRY_DELAY);
            }
        });
        Watcher { batches, _lifeline: lifeline }
    }

    /// Runs one `shaderctl` to its end, and gives what it had to complain of.
    fn relay(&self, batches: &Sender<Batch>, lifeline: &Weak<Lifeline>) -> std::io::Result<String> {
        let mut command = self.command(&["watch".into(), "--bytes".into(), "--until-stdin-closes".into()]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        if let Some(lifeline) = lifeline.upgrade() {
            *lifeline.lock().expect("never held in a panic") = stdin;
        } else {
            drop(stdin);
        }
        let (mut batch, output) = (Batch::default(), BufReader::new(child.stdout.take().expect("piped")));
        let events = output.lines().map_while(Result::ok).filter_map(|line| Event::parse(&line).ok()?);
        events.filter_map(|event| batch.gather(event)).for_each(|batch| drop(batches.send(batch)));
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
