//! An HTTP server with WebDAV. Reading needs GET and PROPFIND; writing adds PUT, MKCOL and DELETE.

use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::http::{Http, Reply, file_names, xml_texts};
use super::{Backend, join};
use crate::remote::{RemoteError, RemoteSettings};

/// Asks for the cheapest property, as only the names matter.
const PROPFIND: &str = r#"<?xml version="1.0"?><propfind xmlns="DAV:"><prop><resourcetype/></prop></propfind>"#;

pub struct WebDav {
    http: Http,
    base: Url,
    authorization: Option<String>,
    may_create: bool,
}

impl WebDav {
    pub fn new(mut base: Url, settings: &RemoteSettings) -> Self {
        let authorization = match settings.login(&base) {
            (None, None) => settings.credential("SHADERD_REMOTE_TOKEN").map(|token| format!("Bearer {token}")),
            (user, password) => {
                let login = format!("{}:{}", user.unwrap_or_default(), password.unwrap_or_default());
                Some(format!("Basic {}", BASE64_STANDARD.encode(login)))
            }
        };
        let _ = (base.set_password(None), base.set_username(""));
        base.set_fragment(None);
        Self { http: Http::new(settings), base, authorization, may_create: settings.write }
    }

    /// With an empty `name`, the path of the folder itself.
    fn path(&self, folder: &str, name: &str) -> String {
        format!("/{}/{name}", join(&[self.base.path(), folder])).replace("//", "/")
    }

    fn send(&self, method: &str, path: &str, body: &[u8]) -> Result<Reply, RemoteError> {
        let mut url = self.base.clone();
        url.set_path(path);
        let mut headers = Vec::from_iter(self.authorization.as_deref().map(|value| ("Authorization", value)));
        if method == "PROPFIND" {
            headers.extend([("Depth", "1"), ("Content-Type", "application/xml")]);
        }
        self.http.send(method, url.as_str(), &headers, body)
    }
}

fn no_path() -> RemoteError {
    RemoteError::Settings("the server has no such path".into())
}

impl Backend for WebDav {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        self.send("GET", &self.path(folder, name), &[])?.found(limit)
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        let path = self.path(folder, name);
        let reply = self.send("PUT", &path, bytes)?;
        // The standard's answer to a missing folder is 409, but servers differ.
        if ![403, 404, 409, 500].contains(&reply.status()) {
            return reply.success().map(drop);
        }
        for (slash, _) in path.match_indices('/').skip(1) {
            // Folders that exist are refused; the second PUT tells whether all went well.
            self.send("MKCOL", &path[..=slash], &[])?;
        }
        let reply = self.send("PUT", &path, bytes)?;
        if [404, 409].contains(&reply.status()) { Err(no_path()) } else { reply.success().map(drop) }
    }

    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError> {
        self.send("DELETE", &self.path(folder, name), &[])?.success_or_not_found()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        let reply = self.send("PROPFIND", &self.path(folder, ""), PROPFIND.as_bytes())?;
        match reply.status() {
            404 if self.may_create => reply.text().map(|_| Vec::new()),
            // Nothing was stored for this compiler yet, or the URL is wrong.
            404 => match reply
                .text()
                .and_then(|_| self.send("PROPFIND", &self.path("", ""), PROPFIND.as_bytes()))?
                .status()
            {
                404 => Err(no_path()),
                _ => Ok(Vec::new()),
            },
            405 | 501 => Err(RemoteError::Settings("the server must allow WebDAV's PROPFIND".into())),
            _ => Ok(file_names(xml_texts(&reply.success()?, "multistatus", "href")?).collect()),
        }
    }
}
