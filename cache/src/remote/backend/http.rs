//! The HTTP client under S3 and WebDAV.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::{Request, Response};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use super::{CONNECT_TIMEOUT, STALL_TIMEOUT, read_limited};
use crate::remote::threads::PARALLEL_REQUESTS;
use crate::remote::{RemoteError, RemoteSettings};

/// Ends a transfer that trickles without ever stalling.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const TEXT_LIMIT: u64 = 8 << 20;

pub struct Http(Agent);

pub struct Reply(Response<Body>);

impl Http {
    pub fn new(settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let roots = settings.root_certificates()?.map_or(RootCerts::WebPki, |pem| {
            RootCerts::from(parse_pem(&pem).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            }))
        });
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            // The default comes from the daemon's environment, which is not the caller's.
            .proxy(None)
            // A redirect could lead anywhere, a metadata address included.
            .max_redirects(0)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .user_agent("shaderd")
            .max_idle_connections(2 * PARALLEL_REQUESTS)
            .max_idle_connections_per_host(2 * PARALLEL_REQUESTS)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(STALL_TIMEOUT))
            .timeout_per_write(Some(STALL_TIMEOUT))
            .timeout_global(Some(REQUEST_TIMEOUT))
            .tls_config(TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(ring).build());
        Ok(Self(config.build().into()))
    }

    pub fn send(&self, method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Reply, RemoteError> {
        let start = Request::builder().method(method).uri(url);
        let request = headers.iter().fold(start, |request, (name, value)| request.header(*name, *value));
        let unsendable = |_| RemoteError::Settings("the URL or a credential has a character that HTTP forbids".into());
        Ok(Reply(match method {
            "GET" | "DELETE" => self.0.run(request.body(()).map_err(unsendable)?)?,
            _ => self.0.run(request.body(body).map_err(unsendable)?)?,
        }))
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    /// The body of a success.
    pub fn bytes(self, limit: u64) -> Result<Vec<u8>, RemoteError> {
        match self.status() {
            200..300 => read_limited(self.0.into_body().into_reader(), limit),
            401 | 403 => Err(RemoteError::Refused),
            status => Err(RemoteError::Server(format!("HTTP status {status}"))),
        }
    }

    pub fn bytes_if_found(self, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        if self.status() == 404 { Ok(None) } else { self.bytes(limit).map(Some) }
    }

    pub fn text(self) -> Result<String, RemoteError> {
        String::from_utf8(self.bytes(TEXT_LIMIT)?).map_err(|_| RemoteError::Damaged)
    }

    /// Also reads the body, without which the connection cannot be used again.
    pub fn success(self) -> Result<(), RemoteError> {
        self.bytes(TEXT_LIMIT).map(drop)
    }

    pub fn success_or_not_found(self) -> Result<(), RemoteError> {
        self.bytes_if_found(TEXT_LIMIT).map(drop)
    }
}

/// The text of each element called `tag`, in a document whose root is called `root`.
pub fn xml_texts(xml: &str, root: &str, tag: &str) -> Result<Vec<String>, RemoteError> {
    let document = roxmltree::Document::parse(xml).map_err(|_| RemoteError::Damaged)?;
    if document.root_element().tag_name().name() != root {
        return Err(RemoteError::Damaged);
    }
    let elements = document.descendants().filter(|node| node.tag_name().name() == tag);
    Ok(elements.filter_map(|node| node.text()).map(str::to_owned).collect())
}

/// The last component of each path.
pub fn file_names(paths: Vec<String>) -> impl Iterator<Item = String> {
    paths.into_iter().filter_map(|path| path.trim().rsplit('/').next().map(str::to_owned))
}

impl From<ureq::Error> for RemoteError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Io(error) => error.into(),
            ureq::Error::Timeout(_) => Self::TimedOut,
            ureq::Error::HostNotFound => Self::Unreachable("there is no such host".into()),
            ureq::Error::Rustls(error) => Self::Unreachable(error.to_string()),
            ureq::Error::Protocol(_) => Self::Server("something other than HTTP".into()),
            _ => Self::Unreachable("the connection failed".into()),
        }
    }
}
