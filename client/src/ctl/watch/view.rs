//! The watch as a person sees it: a line for each rebuild, and below them the errors that still stand.

use super::super::report::{BAD, GOOD, NOTABLE, Reporter, counts, shader_name};
use crate::error::Result;
use indicatif::{ProgressBar, ProgressStyle};
use shaderd_protocol::Change;
use shaderd_protocol::model::Severity;
use shaderd_protocol::watch::{Event, Summary};
use std::collections::BTreeMap;

/// Lines for one save, and errors in the footer. The rest are counted.
const MAX_LINES: usize = 8;

pub struct View {
    /// The first error of each failing shader.
    standing: BTreeMap<String, String>,
    /// Drawn only on a terminal.
    footer: ProgressBar,
    has_footer: bool,
}

impl View {
    pub fn new(report: &Reporter) -> Self {
        let footer = if report.is_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
        footer.set_style(ProgressStyle::with_template("{msg}").expect("a valid template"));
        footer.set_message("building");
        Self { standing: BTreeMap::new(), has_footer: !footer.is_hidden(), footer }
    }

    pub fn show(&mut self, events: Vec<Event>, summary: &Summary, report: &mut Reporter) -> Result<()> {
        if summary.snapshot {
            self.standing.clear();
        }
        report.forget_diagnostics();
        self.footer.clone().suspend(|| self.print(events, summary, report))?;
        let mut footer = vec![format!("watching; {} failing", self.standing.len())];
        footer.extend(self.standing.iter().take(MAX_LINES).map(|(shader, error)| {
            if error.starts_with(shader) { format!("  {error}") } else { format!("  {shader}: {error}") }
        }));
        self.footer.set_message(footer.join("\n"));
        self.footer.force_draw();
        Ok(())
    }

    fn print(&mut self, events: Vec<Event>, summary: &Summary, report: &mut Reporter) -> Result<()> {
        let mut rebuilt = BTreeMap::<String, Change>::new();
        let mut lines = Vec::new();
        for event in events {
            match event {
                Event::Built(built) => {
                    let change = rebuilt.entry(shader_name(&built.source, &built.variant)).or_insert(built.change);
                    *change = built.change.max(*change);
                    report.built(built)?;
                }
                Event::Failed(failed) => {
                    let first = failed.diagnostics.iter().find(|message| message.severity == Severity::Error);
                    self.standing
                        .extend(first.map(|first| (shader_name(&failed.source, &failed.variant), first.one_line())));
                    report.failed(failed)?;
                }
                Event::Recovered(shader) => _ = self.standing.remove(&shader_name(&shader.source, &shader.variant)),
                Event::Removed(removed) => {
                    lines.push(format!("{NOTABLE}  removed{NOTABLE:#} {}", removed.output.display()))
                }
                Event::Notice(notice) => report.notice(&notice.message)?,
                Event::Resync | Event::Summary(_) | Event::Refused(_) => {}
            }
        }
        lines.extend(rebuilt.iter().filter(|_| !summary.snapshot).map(|(name, change)| {
            let style = if *change == Change::Interface { NOTABLE } else { GOOD };
            format!("{style}{:>9}{style:#} {name}", if *change == Change::None { "unchanged" } else { change.name() })
        }));
        lines.iter().take(MAX_LINES).try_for_each(|line| report.line(line))?;
        if lines.len() > MAX_LINES {
            report.line(format_args!("{:>9} {} more", "and", lines.len() - MAX_LINES))?;
        }
        report.caveats(summary)?;
        // Without a footer, each batch says what still stands.
        let names: Vec<_> = self.standing.keys().take(MAX_LINES).map(String::as_str).collect();
        let standing = if names.is_empty() || self.has_footer {
            String::new()
        } else {
            format!("; {BAD}failing{BAD:#}: {}", names.join(", "))
        };
        report.line(format_args!("{}{standing}", counts(summary)))?;
        report.flush()
    }
}
