//! `shaderctl service`.

use super::app::App;
use super::arguments::ServiceVerb;
use crate::files::write_named;
use serde_json::json;
use shaderd_builder::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

const UNITS: [(&str, &str); 2] = [
    ("shaderd.socket", include_str!("../../../systemd/shaderd.socket")),
    ("shaderd.service", include_str!("../../../systemd/shaderd.service")),
];

impl App {
    pub(super) fn service(&mut self, verb: ServiceVerb) -> Result<()> {
        let folder = dirs::config_dir()
            .ok_or_else(|| "there is no home folder for the units; set HOME".to_owned())?
            .join("systemd/user");
        let names = UNITS.map(|(name, _)| name);
        let (done, commands) = match verb {
            ServiceVerb::Install => {
                self.write_units(&folder)?;
                let outcome = systemctl(&["daemon-reload"]).and_then(|()| systemctl(&["enable", names[0], names[1]]));
                ("wrote the units to", outcome.and_then(|()| systemctl(&["restart", names[0], names[1]])))
            }
            ServiceVerb::Uninstall => {
                let outcome = systemctl(&["disable", "--now", names[0], names[1]]);
                for path in names.map(|name| folder.join(name)).iter().filter(|path| path.exists()) {
                    std::fs::remove_file(path).map_err(Error::file("remove", path))?;
                }
                ("removed the units from", outcome.and_then(|()| systemctl(&["daemon-reload"])))
            }
        };
        if let (Err(reason), ServiceVerb::Install) = (&commands, verb) {
            self.report.notice(&format!("systemd did not start them ({reason}); once it runs, use `systemctl --user enable --now shaderd.service`"))?;
        }
        self.report.result(
            &json!({ "folder": folder.to_string_lossy(), "systemd": commands.is_ok() }),
            format_args!("{done} {}", folder.display()),
        )
    }

    fn write_units(&self, folder: &Path) -> Result<()> {
        let paths = self.client.paths();
        paths.create().map_err(Error::file("create", &paths.cache_dir))?;
        let settings = [
            format!("ListenStream={}", unit_text(&paths.service_socket())?),
            format!("ExecStart=\"{}\"", unit_text(&daemon_program()?)?),
            format!("Environment=\"SHADERD_CACHE_DIR={}\"", unit_text(&paths.cache_dir)?),
        ];
        std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        for (name, template) in UNITS {
            let key = |line: &str| line.split('=').next().map(str::to_owned);
            let lines = template
                .lines()
                .map(|line| settings.iter().find(|setting| key(setting) == key(line)).map_or(line, String::as_str));
            let (path, text) = (folder.join(name), lines.flat_map(|line| [line, "\n"]).collect::<String>());
            write_named(&path, text.as_bytes()).map_err(Error::file("write", &path))?;
        }
        Ok(())
    }
}

/// By its name on `PATH` where that is the same file, since a link there outlasts an upgrade and its target may not.
fn daemon_program() -> Result<PathBuf> {
    let beside = std::env::current_exe().map_err(Error::file("find", "shaderctl".as_ref()))?.with_file_name("shaderd");
    let real = beside.canonicalize().map_err(Error::file("find", &beside))?;
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut on_path =
        std::env::split_paths(&search_path).filter(|folder| folder.is_absolute()).map(|folder| folder.join("shaderd"));
    Ok(on_path.find(|path| path.canonicalize().is_ok_and(|found| found == real)).unwrap_or(beside))
}

/// systemd refuses quotes, backslashes and control characters in a program's path, and has no escape for them in a socket's.
fn unit_text(path: &Path) -> Result<String> {
    match path.to_str().filter(|text| !text.contains(|c: char| c.is_control() || matches!(c, '"' | '\'' | '\\'))) {
        Some(text) => Ok(text.replace('%', "%%")),
        None => Err(format!(
            "a systemd unit cannot name {path:?}; use a path without quotes, backslashes or control characters"
        )
        .into()),
    }
}

fn systemctl(arguments: &[&str]) -> std::result::Result<(), String> {
    let output = Command::new("systemctl").arg("--user").args(arguments).output();
    let output = output.map_err(|error| format!("systemctl: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
}
