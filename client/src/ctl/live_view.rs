//! The watch as a person sees it: a line for each rebuild, and below them the errors that still stand.

use super::report::{BAD, GOOD, NOTABLE, Reporter, counts};
use indicatif::{ProgressBar, ProgressStyle};
use shaderd_builder::{Result, shader_name};
use shaderd_protocol::Change;
use shaderd_protocol::model::Severity;
use shaderd_protocol::watch::{Batch, Event};
use std::collections::BTreeMap;

/// Lines for one save, and errors in the footer. The rest are counted.
const MAX_LINES: usize = 8;

pub struct LiveView {
    /// The first error of each failing shader.
    standing: BTreeMap<String, String>,
    /// Drawn only on a terminal.
    footer: ProgressBar,
    has_footer: bool,
}

impl LiveView {
    pub fn new(report: &Reporter) -> Self {
        let footer = if report.is_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
        footer.set_style(ProgressStyle::with_template("{msg}").expect("a valid template"));
        footer.set_message("building");
        Self { standing: BTreeMap::new(), has_footer: !footer.is_hidden(), footer }
    }

    pub fn show(&mut self, batch: &Batch, report: &mut Reporter) -> Result<()> {
        if batch.summary.snapshot {
            self.standing.clear();
        }
        report.forget_diagnostics();
        self.footer.clone().suspend(|| self.print(batch, report))?;
        let mut footer = vec![format!("watching; {} failing", self.standing.len())];
        footer.extend(self.standing.iter().take(MAX_LINES).map(|(shader, error)| {
            if error.starts_with(shader) { format!("  {error}") } else { format!("  {shader}: {error}") }
        }));
        self.footer.set_message(footer.join("\n"));
        self.footer.force_draw();
        Ok(())
    }

    fn print(&mut self, Batch { events, summary }: &Batch, report: &mut Reporter) -> Result<()> {
        let mut rebuilt = BTreeMap::<String, Change>::new();
        let mut removed = Vec::new();
        for event in events {
            report.event(event)?;
            match event {
                Event::Built(built) if !summary.snapshot => {
                    let change = rebuilt.entry(shader_name(&built.source, &built.variant)).or_insert(built.change);
                    *change = built.change.max(*change);
                }
                Event::Failed(failed) => {
                    let first = failed.diagnostics.iter().find(|message| message.severity == Severity::Error);
                    self.standing
                        .extend(first.map(|first| (shader_name(&failed.source, &failed.variant), first.one_line())));
                }
                Event::Recovered(shader) => _ = self.standing.remove(&shader_name(&shader.source, &shader.variant)),
                Event::Removed(gone) => removed.push((1, NOTABLE, "removed", gone.output.display().to_string())),
                _ => {}
            }
        }
        // What asks most of the user comes first, since only so many lines are shown.
        let rebuilt = rebuilt.into_iter().map(|(name, change)| match change {
            Change::Interface => (0, NOTABLE, "interface", name),
            Change::New | Change::Code => (2, GOOD, change.name(), name),
            Change::None => (3, GOOD, "unchanged", name),
        });
        let mut lines: Vec<_> = rebuilt.chain(removed).collect();
        lines.sort_by_key(|(rank, ..)| *rank);
        for (_, style, label, name) in lines.iter().take(MAX_LINES) {
            report.line(format_args!("{style}{label:>9}{style:#} {name}"))?;
        }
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
