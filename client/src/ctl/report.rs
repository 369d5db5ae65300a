//! Everything that `shaderctl` says, in the format that was asked for.

use super::diagnostics::{self, Format};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use shaderd_builder::{Result, shader_name};
use shaderd_protocol::watch::{Event, Failed, Shader, Summary};
use shaderd_protocol::{Message, WirePath};
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::time::Instant;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();

const MAX_FAILURES_NAMED: usize = 20;

pub struct Reporter {
    pub format: Format,
    pub stdout: BufWriter<Stdout>,
    pub has_colour: bool,
    started: Instant,
    progress: Option<ProgressBar>,
    /// A fault in a header, or in a shader with variants, is shown once.
    shown: HashSet<(WirePath, Option<u32>, String)>,
    failures_named: usize,
}

impl Reporter {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            stdout: BufWriter::new(io::stdout()),
            has_colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            started: Instant::now(),
            progress: None,
            shown: HashSet::new(),
            failures_named: 0,
        }
    }

    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.stdout, value).map_err(io::Error::from)?;
        Ok(self.stdout.write_all(b"\n")?)
    }

    /// A line on standard output, which keeps its colours only on a terminal.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        let text = format!("{text}\n");
        if !self.has_colour {
            return Ok(write!(self.stdout, "{}", anstream::adapter::strip_str(&text))?);
        }
        self.stdout.write_all(text.as_bytes())?;
        self.flush()
    }

    /// A verb's answer, in one form or the other.
    pub fn result(&mut self, json: &impl Serialize, text: impl Display) -> Result<()> {
        if self.is_json() { self.json(json) } else { self.line(text) }
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }

    fn aside(&self, text: impl Display) {
        let print = || drop(anstream::stderr().write_all(format!("{text}\n").as_bytes()));
        self.progress.as_ref().map_or_else(print, |progress| progress.suspend(print));
    }

    pub fn notice(&mut self, message: &str) -> Result<()> {
        self.event(&Event::notice(message))
    }

    pub fn event(&mut self, event: &Event) -> Result<()> {
        match event {
            _ if self.is_json() => self.json(event)?,
            Event::Built(built) => self.diagnostics(&built.diagnostics)?,
            Event::Failed(failed) => self.failed(failed)?,
            Event::Notice(notice) => self.aside(format_args!("{NOTABLE}note{NOTABLE:#}: {}", notice.message)),
            _ => {}
        }
        Ok(())
    }

    pub fn diagnostics(&mut self, messages: &[Message]) -> Result<()> {
        for message in messages {
            if self.shown.insert((message.file.clone(), message.line, message.message.clone())) {
                self.aside(format_args!("{}\n", diagnostics::render(message)));
                if self.format == Format::Github {
                    self.line(diagnostics::github_annotation(message))?;
                    self.flush()?;
                }
            }
        }
        Ok(())
    }

    pub fn forget_diagnostics(&mut self) {
        self.shown.clear();
        self.failures_named = 0;
    }

    pub fn failures(&mut self, shader: &Shader, diagnostics: &[Message]) -> Result<()> {
        Event::failures(shader, diagnostics).iter().try_for_each(|event| self.event(event))
    }

    fn failed(&mut self, failed: &Failed) -> Result<()> {
        let shown = self.shown.len();
        self.diagnostics(&failed.diagnostics)?;
        // Where the errors do not say which shader it was.
        if !failed.variant.is_empty() || self.shown.len() == shown {
            self.failures_named += 1;
            match self.failures_named {
                ..MAX_FAILURES_NAMED => {
                    self.aside(format_args!("{BAD}failed{BAD:#}: {}", shader_name(&failed.source, &failed.variant)))
                }
                MAX_FAILURES_NAMED => self.aside(format_args!("{BAD}failed{BAD:#}: and more, which --json lists")),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn start_progress(&mut self, jobs: usize) {
        if !self.is_json() && io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed}").expect("a valid template");
            self.progress = Some(ProgressBar::new(jobs as u64).with_style(style));
        }
    }

    pub fn advance(&self) {
        self.progress.iter().for_each(|progress| progress.inc(1));
    }

    /// `outcome` says what came of it, such as where the outputs are.
    pub fn summary(&mut self, mut summary: Summary, outcome: impl Display) -> Result<()> {
        self.progress.take().iter().for_each(ProgressBar::finish_and_clear);
        summary.milliseconds = self.started.elapsed().as_secs_f64() * 1e3;
        self.caveats(&summary)?;
        let text = format!("{}{outcome}", counts(&summary));
        self.result(&Event::Summary(summary), text)
    }

    /// In JSON, the events say it.
    pub fn caveats(&mut self, summary: &Summary) -> Result<()> {
        if self.is_json() || summary.unchecked + summary.unoptimized == 0 {
            return Ok(());
        }
        self.notice(&format!(
            "{} unchecked and {} unoptimised, being newer than the bundled SPIRV-Tools; put a current spirv-val and spirv-opt on PATH",
            summary.unchecked, summary.unoptimized
        ))
    }
}

pub fn counts(summary: &Summary) -> String {
    let style = if summary.failed == 0 { Style::new() } else { BAD };
    let Summary { compiled, cached, failed, passed_over, milliseconds, .. } = summary;
    let time =
        if *milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1e3) };
    format!(
        "{compiled} compiled, {cached} cached, {style}{failed} failed{style:#}, {passed_over} passed over in {time}"
    )
}
