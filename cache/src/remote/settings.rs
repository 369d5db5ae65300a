//! Which shared store to use, and how to log in. Nothing here is read from this process's environment.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

use super::RemoteError;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct RemoteSettings {
    pub url: String,
    pub write: bool,
    /// The caller's variables for credentials, proxies and certificates, and its `HOME`.
    pub credentials: BTreeMap<String, String>,
    /// Lets an S3 store without keys ask the cloud's instance-metadata service for them.
    pub instance_metadata: bool,
}

impl RemoteSettings {
    /// The URL without its user, password and query.
    pub fn redacted_url(&self) -> String {
        let Ok(mut url) = self.parsed_url() else { return "(an invalid URL)".into() };
        // These fail only for URLs that can have neither.
        let _ = (url.set_password(None), url.set_username(""));
        url.set_query(None);
        url.set_fragment(None);
        url.into()
    }

    pub(super) fn parsed_url(&self) -> Result<Url, RemoteError> {
        let url = Url::from_file_path(&self.url).or_else(|()| Url::parse(&self.url)).ok();
        // A password with a bare `/`, `?` or `#` would otherwise pass for a host and a path, and be shown.
        let hides_no_password = |url: &Url| !url[url::Position::BeforePath..].contains('@') && url.has_host();
        url.filter(|url| url.scheme() == "file" || hides_no_password(url)).ok_or_else(|| {
            RemoteError::Settings("expected an absolute path, or a URL with any password percent-encoded".into())
        })
    }

    /// CI systems set a secret that a job may not see to the empty string.
    pub(super) fn credential(&self, name: &str) -> Option<&str> {
        self.credentials.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The user and password from `url`, or else from the credentials.
    pub(super) fn login(&self, url: &Url) -> (Option<String>, Option<String>) {
        let pick = |in_url: &str, name| match in_url {
            "" => self.credential(name).map(str::to_owned),
            _ => Some(decoded(in_url)),
        };
        (pick(url.username(), "SHADERD_REMOTE_USER"), pick(url.password().unwrap_or(""), "SHADERD_REMOTE_PASSWORD"))
    }
}

impl fmt::Debug for RemoteSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteSettings")
            .field("url", &self.redacted_url())
            .field("write", &self.write)
            .field("credentials", &self.credentials.keys())
            .field("instance_metadata", &self.instance_metadata)
            .finish()
    }
}

pub(super) fn decoded(url_part: &str) -> String {
    percent_decode_str(url_part).decode_utf8_lossy().into_owned()
}
