//! Text that remembers where each of its bytes came from.
//!
//! Linking and repairs rewrite the source before naga sees it. They do so through [`Text`] alone,
//! so every position that naga reports leads back to a file that the user wrote.

use shaderd_model::{FileId, SourceFile};
use std::{ops::Range, sync::Arc};

/// A byte in one of the user's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: FileId,
    pub offset: usize,
}

/// A run of the text, which lasts until the next one starts.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: usize,
    origin: Place,
    /// Whether the bytes are the user's. Ours all count as being at `origin`.
    copied: bool,
}

#[derive(Clone, Debug)]
pub struct Text {
    text: Arc<str>,
    runs: Vec<Run>,
}

/// Replaces a range, or inserts where it is empty.
#[derive(Clone, Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub with: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, with: impl Into<String>) -> Self {
        Self { range, with: with.into() }
    }

    pub fn insert(at: usize, with: impl Into<String>) -> Self {
        Self::replace(at..at, with)
    }
}

impl Text {
    pub fn of(file: &SourceFile) -> Self {
        let origin = Place { file: file.id, offset: 0 };
        Self { text: file.text.clone(), runs: vec![Run { start: 0, origin, copied: true }] }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn origin(&self, offset: usize) -> Place {
        let run = self.runs[self.run_at(offset)];
        Place { offset: run.origin.offset + if run.copied { offset - run.start } else { 0 }, ..run.origin }
    }

    pub fn edited(&self, edits: Vec<Edit>) -> Self {
        let mut builder = TextBuilder::default();
        builder.copy_edited(self, 0..self.text.len(), edits);
        builder.finish()
    }

    fn run_at(&self, offset: usize) -> usize {
        self.runs.partition_point(|run| run.start <= offset) - 1
    }
}

#[derive(Default)]
pub struct TextBuilder {
    text: String,
    runs: Vec<Run>,
}

impl TextBuilder {
    /// Copies a range with the edits that lie in it. An edit inside an earlier one's range is dropped.
    pub fn copy_edited(&mut self, source: &Text, range: Range<usize>, mut edits: Vec<Edit>) {
        edits.sort_by_key(|edit| (edit.range.start, !edit.range.is_empty(), usize::MAX - edit.range.end));
        let mut done = range.start;
        for edit in edits {
            if edit.range.start >= done && edit.range.end <= range.end {
                self.copy(source, done..edit.range.start);
                self.write(&edit.with, source.origin(edit.range.start));
                done = edit.range.end;
            }
        }
        self.copy(source, done..range.end);
    }

    /// Appends text of our own, to be blamed on `origin`.
    pub fn write(&mut self, text: &str, origin: Place) {
        self.runs.push(Run { start: self.text.len(), origin, copied: false });
        self.text.push_str(text);
    }

    pub fn finish(mut self) -> Text {
        if self.runs.is_empty() {
            self.write("", Place { file: FileId::MAIN, offset: 0 });
        }
        Text { text: self.text.into(), runs: self.runs }
    }

    fn copy(&mut self, source: &Text, range: Range<usize>) {
        for run in &source.runs[source.run_at(range.start)..=source.run_at(range.end)] {
            let from = run.start.max(range.start);
            let start = self.text.len() + from - range.start;
            self.runs.push(Run { start, origin: source.origin(from), copied: run.copied });
        }
        self.text.push_str(&source.text[range]);
    }
}
