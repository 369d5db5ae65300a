//! `shaderctl project`.

use super::app::App;
use super::arguments::ProjectVerb;
use crate::socket::unexpected_reply;
use shaderd_builder::{Error, Plan, Result};
use shaderd_protocol::{ProjectRequest, Reply, Request};
use std::path::Path;

impl App {
    pub(super) fn project(&mut self, verb: ProjectVerb) -> Result<()> {
        let request = match verb {
            ProjectVerb::Add { out, folder } => {
                let mut spec = self.folder_spec(*folder, out)?;
                // What is wrong is said now, while someone is listening.
                Plan::new(&spec)?;

                let find = |path: &Path| path.canonicalize().map_err(Error::file("read", path));
                let mut real = find(&spec.path)?;
                // A project that lies outside the working folder must outlast it.
                if !real.starts_with(&*spec.working_dir) || spec.commands.is_some() {
                    spec.path = (&real).into();
                }
                // The daemon writes a recording's outputs, from another working folder.
                if let Some(file) = &mut spec.commands {
                    real = find(file)?;
                    file.0 = spec.working_dir.join(&file.0);
                    spec.out = spec.out.map(|out| spec.working_dir.join(out.0).into());
                }
                if [&real, &spec.working_dir.0, &spec.path.0].iter().any(|path| path.to_str().is_none()) {
                    let reason = "cannot be saved as a project, since its path is not UTF-8; rename it";
                    return Err(format!("{} {reason}", real.display()).into());
                }
                ProjectRequest::Add(real.into(), spec.into())
            }
            // The folder may be gone already.
            ProjectVerb::Remove { folder } => ProjectRequest::Remove(
                folder.canonicalize().unwrap_or_else(|_| self.client.working_dir.join(folder)).into(),
            ),
            ProjectVerb::List => ProjectRequest::List,
        };
        let Reply::Projects(projects) = self.client.call(&Request::Projects(request))? else {
            return Err(unexpected_reply());
        };
        for project in &projects {
            let state = match project.failing {
                _ if !project.warm => "warming".to_owned(),
                0 => "warm".to_owned(),
                failing => format!("warm, {failing} failing"),
            };
            self.report.result(project, format_args!("{} ({state})", project.folder.display()))?;
        }
        if projects.is_empty() && !self.report.is_json() { self.report.line("no projects") } else { Ok(()) }
    }
}
