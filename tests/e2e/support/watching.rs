use super::{Background, PATIENCE, Running, Sandbox};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

/// A stream of JSON events, read batch by batch.
pub struct Events {
    lines: Receiver<String>,
    _process: Option<Background>,
}

impl Sandbox {
    /// Gives the watch and its snapshot.
    pub fn watch(&self, arguments: &str) -> (Events, Vec<Value>) {
        let events = Events::of(&mut self.ctl(&format!("watch --json {arguments}")));
        let snapshot = events.batch();
        (events, snapshot)
    }
}

impl Events {
    pub fn of(command: &mut Command) -> Self {
        let mut process = command.started();
        let lines = Self::from_reader(process.child().stdout.take().unwrap()).lines;
        Self { lines, _process: Some(process) }
    }

    pub fn from_reader(reader: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { lines, _process: None }
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("another line")
    }

    /// The summary comes last.
    #[track_caller]
    pub fn batch(&self) -> Vec<Value> {
        let mut events: Vec<Value> = Vec::new();
        while events.last().is_none_or(|event| event["event"] != "summary") {
            events.push(serde_json::from_str(&self.line()).unwrap());
        }
        events
    }

    /// The first batch with this event about this source.
    #[track_caller]
    pub fn until(&self, event: &str, source: &str) -> Vec<Value> {
        loop {
            let batch = self.batch();
            if batch
                .iter()
                .any(|found| found["event"] == event && found["source"] == source && found["change"] != "none")
            {
                return batch;
            }
        }
    }
}

/// Each event of a batch but the summary, as `built sky.frag code`.
pub fn digest(batch: &[Value]) -> Vec<String> {
    let words = |event: &Value| {
        ["event", "source", "change"].iter().filter_map(|key| event[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    batch.iter().filter(|event| event["event"] != "summary").map(words).collect()
}
