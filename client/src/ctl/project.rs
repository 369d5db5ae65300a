//! `shaderctl project`.

use super::App;
use super::arguments::ProjectVerb;
use crate::error::{Error, Result};
use crate::link::unexpected_reply;
use shaderd_config::Plan;
use shaderd_protocol::{Project, ProjectRequest, Reply, Request};

impl App {
    pub(super) fn project(&mut self, verb: ProjectVerb) -> Result<()> {
        let request = match verb {
            ProjectVerb::Add(folder) => {
                let flags = self.flags_for_daemon(folder.flags)?;
                // What is wrong is said now, while someone is listening.
                Plan::for_folder(&folder.path, None, self.plan_options(&flags))?;

                let real = folder.path.canonicalize().map_err(Error::file("read", &folder.path))?;
                // A project that lies outside the working folder must outlast it.
                let (working_dir, spelled) = (&self.client.working_dir, &folder.path);
                let spelled = if real.starts_with(working_dir) { spelled } else { &real }.clone();
                if [&real, working_dir, &spelled].iter().any(|path| path.to_str().is_none()) {
                    return Err(format!(
                        "{} cannot be saved as a project, since its path is not UTF-8; rename it",
                        real.display()
                    )
                    .into());
                }
                ProjectRequest::Add(Box::new(Project {
                    folder: real.into(),
                    working_dir: working_dir.into(),
                    spelled: spelled.into(),
                    flags,
                    search_path: self.client.settings.request.search_path.clone(),
                    tools: self.client.settings.request.tools.clone(),
                }))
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
