//! `shaderctl reflect`, `dis` and `diff`.

use super::app::{App, Success};
use super::arguments::{Diff, Inspect, Reading};
use super::report::{BAD, GOOD};
use crate::socket::unexpected_reply;
use anstyle::{AnsiColor, Style};
use shaderd_builder::{Daemon, Result};
use shaderd_protocol::model::{Emit, Language, Optimize};
use shaderd_protocol::watch::Shader;
use shaderd_protocol::{ByteBuf, Change, Flags, Job, Reply, Request};
use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

impl App {
    fn inspection_job(&self, file: &Path, reading: &Reading, kind: Emit) -> Result<Job> {
        let (_, mut job) = self.single_job(file, reading, Some(kind))?;
        let options = Arc::make_mut(&mut Arc::make_mut(&mut job.recipe).options);
        if reading.language.is_none()
            && Language::of(file).or(Language::of_opengl(file)).is_none()
            && options.stage.is_none()
        {
            job.language = Language::Binary;
        }
        // A module is shown as it is, valid or not.
        if job.language.is_module() {
            options.validate = false;
            let flags = Flags::try_from(reading.flags.clone())?;
            options.optimize = flags.optimize.unwrap_or(Optimize::None);
            options.passes = flags.passes.unwrap_or_default();
        }
        Ok(Job { want: vec![kind], ..job })
    }

    /// `None` once its errors are reported.
    fn inspect(&mut self, job: Job) -> Result<Option<ByteBuf>> {
        let (shader, kind) = (Shader::new(&*job.source, &job.variant), job.want[0]);
        let result = self.client.compile(job)?;
        if result.has_errors() {
            self.report.failures(&shader, &result.diagnostics)?;
            return Ok(None);
        }
        if !self.report.is_json() {
            self.report.diagnostics(&result.diagnostics)?;
        }
        Ok(Some(result.bytes(kind).ok_or_else(unexpected_reply)?.to_vec().into()))
    }

    pub(super) fn reflect(&mut self, arguments: Inspect) -> Result<Success> {
        let job = self.inspection_job(&arguments.file, &arguments.reading, Emit::Reflection)?;
        let Some(json) = self.inspect(job)? else { return Ok(false) };
        let value: serde_json::Value = serde_json::from_slice(&json).map_err(|_| unexpected_reply())?;
        self.report.result(&value, format_args!("{value:#}"))?;
        Ok(true)
    }

    pub(super) fn disassemble(&mut self, arguments: Inspect) -> Result<Success> {
        let job = self.inspection_job(&arguments.file, &arguments.reading, Emit::Assembly)?;
        let Some(text) = self.inspect(job)? else { return Ok(false) };
        if self.report.is_json() {
            self.report.json(&serde_json::json!({ "assembly": String::from_utf8_lossy(&text) }))?;
        } else if !self.report.has_colour {
            self.report.stdout.write_all(&text)?;
        } else {
            self.report.stdout.write_all(colour_assembly(&String::from_utf8_lossy(&text)).as_bytes())?;
        }
        Ok(true)
    }

    pub(super) fn diff(&mut self, arguments: Diff) -> Result<Success> {
        let jobs = [&arguments.a, &arguments.b].map(|file| self.inspection_job(file, &arguments.reading, Emit::Spirv));
        let mut modules = Vec::new();
        for job in jobs {
            let job = job?;
            let name = job.source.clone();
            // Status 1 would say that they differ.
            modules.push(self.inspect(job)?.ok_or_else(|| format!("{} cannot be compared", name.display()))?);
        }
        let [a, b] = modules.try_into().expect("two modules");
        let Reply::Diff(diff) = self.client.call(&Request::Diff(a, b))? else { return Err(unexpected_reply()) };

        let mut text = diff.change.name().to_owned();
        text.extend(diff.differences.iter().map(|difference| format!("\n{difference}")));
        for line in diff.functions.lines() {
            let style = [("+", GOOD), ("-", BAD)]
                .into_iter()
                .find(|(mark, _)| line.starts_with(mark))
                .map_or(Style::new(), |(_, style)| style);
            write!(text, "\n{style}{line}{style:#}").expect("a string grows");
        }
        self.report.result(&diff, text)?;
        Ok(diff.change == Change::None)
    }
}

fn colour_assembly(mut rest: &str) -> String {
    let mut coloured = String::new();
    while let Some(first) = rest.chars().next() {
        let until = |is_end: fn(char) -> bool| rest.find(is_end).unwrap_or(rest.len());
        let (length, colour) = match first {
            ';' => (until(|c| c == '\n'), Some(AnsiColor::BrightBlack)),
            '"' => (string_length(rest), Some(AnsiColor::Green)),
            '%' => (until(char::is_whitespace), Some(AnsiColor::Yellow)),
            '-' | '0'..='9' => (until(char::is_whitespace), Some(AnsiColor::Red)),
            _ if first.is_whitespace() => (until(|c| !c.is_whitespace()), None),
            _ => (until(char::is_whitespace), rest.starts_with("Op").then_some(AnsiColor::Blue)),
        };
        let style = Style::new().fg_color(colour.map(Into::into));
        write!(coloured, "{style}{}{style:#}", &rest[..length]).expect("a string grows");
        rest = &rest[length..];
    }
    coloured
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let is_end = |c| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        c == '"' && !was_escaped
    };
    text[1..].find(is_end).map_or(text.len(), |at| at + 2)
}
