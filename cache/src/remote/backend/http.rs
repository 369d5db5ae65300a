//! The HTTP client under S3 and WebDAV.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ureq::http::{Request, Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::{CONNECT_TIMEOUT, STALL_TIMEOUT, read_limited, roots};
use crate::remote::threads::PARALLEL_REQUESTS;
use crate::remote::{RemoteError, RemoteSettings};

/// Ends a transfer that trickles without ever stalling.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const TEXT_LIMIT: u64 = 8 << 20;

#[derive(Debug)]
pub struct Http {
    settings: RemoteSettings,
    /// By whether they use TLS and whether they use a proxy. Loading certificates takes a few milliseconds.
    agents: [[OnceLock<Agent>; 2]; 2],
}

pub struct Reply(Response<Body>);

impl Http {
    pub fn new(settings: &RemoteSettings) -> Self {
        Self { settings: settings.clone(), agents: Default::default() }
    }

    pub fn send(&self, method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Reply, RemoteError> {
        let start = Request::builder().method(method).uri(url);
        let request = headers.iter().fold(start, |request, (name, value)| request.header(*name, *value));
        let unsendable = |_| RemoteError::Settings("the URL or a credential has a character that HTTP forbids".into());
        self.run(request.body(body).map_err(unsendable)?).map(Reply)
    }

    pub fn run(&self, request: Request<&[u8]>) -> Result<Response<Body>, RemoteError> {
        let agent = self.agent(request.uri())?;
        Ok(match request.method().as_str() {
            "GET" | "DELETE" => agent.run(request.map(drop))?,
            _ => agent.run(request)?,
        })
    }

    fn agent(&self, uri: &Uri) -> Result<&Agent, RemoteError> {
        let is_secure = uri.scheme_str() == Some("https");
        let proxy = self.proxy(uri.host().unwrap_or_default(), is_secure)?;
        let agent = &self.agents[usize::from(is_secure)][usize::from(proxy.is_some())];
        if let Some(agent) = agent.get() {
            return Ok(agent);
        }
        let roots = if is_secure || proxy.is_some() { roots::trusted(&self.settings)? } else { Vec::new() };
        let roots = RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .proxy(proxy)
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
        Ok(agent.get_or_init(|| config.build().into()))
    }

    /// By the caller's variables. ureq would read the daemon's.
    fn proxy(&self, host: &str, is_secure: bool) -> Result<Option<Proxy>, RemoteError> {
        let variable = |name: &str| self.settings.credential(name).or(self.settings.credential(&name.to_uppercase()));
        let Some(url) = variable(if is_secure { "https_proxy" } else { "http_proxy" }).or(variable("all_proxy")) else {
            return Ok(None);
        };
        let host = host.trim_matches(['[', ']']);
        // Where a container or an instance gets its keys, which no proxy could reach or should see.
        let is_link_local = matches!(host.parse(), Ok(IpAddr::V4(address)) if address.is_link_local());
        if is_link_local || variable("no_proxy").is_some_and(|list| no_proxy::NoProxy::from(list).matches(host)) {
            return Ok(None);
        }
        let unusable = || RemoteError::Settings("a proxy variable must be an http or https URL".into());
        let proxy = Proxy::new(url).ok().filter(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https")));
        proxy.map(Some).ok_or_else(unusable)
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    /// What a status other than success means.
    pub fn failure(&self) -> RemoteError {
        let is_token_refused = self.header("www-authenticate").is_some_and(|value| value.contains("invalid_token"));
        match self.status() {
            401 if is_token_refused => RemoteError::Refused("the token has expired or is not valid".into()),
            401 => RemoteError::Refused("check the credentials".into()),
            403 => RemoteError::Refused("these credentials lack a right that is needed".into()),
            407 => RemoteError::Refused("the proxy wants a user and password in its URL".into()),
            300..=399 => {
                RemoteError::Settings("the server redirects elsewhere; give the address that it leads to".into())
            }
            413 => RemoteError::Server("a refusal of so large an upload; raise its limit on a request's body".into()),
            507 => RemoteError::Server("an error: it is full".into()),
            status @ (408 | 429 | 500 | 502..=504) => RemoteError::Busy(format!("HTTP status {status}")),
            status => RemoteError::Server(format!("HTTP status {status}")),
        }
    }

    /// Whatever the status. A connection can be used again only once its body has been read.
    pub fn body(self, limit: u64) -> Result<Vec<u8>, RemoteError> {
        read_limited(self.0.into_body().into_reader(), limit)
    }

    pub fn text(self) -> Result<String, RemoteError> {
        Ok(String::from_utf8_lossy(&self.body(TEXT_LIMIT)?).into_owned())
    }

    pub fn is_success(&self) -> bool {
        self.0.status().is_success()
    }

    /// The body of a success, or `None` for 404.
    pub fn found(self, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        match self.status() {
            404 => self.text().map(|_| None),
            _ if self.is_success() => self.body(limit).map(Some),
            _ => Err(self.failure()),
        }
    }

    pub fn success(self) -> Result<String, RemoteError> {
        if self.is_success() { self.text() } else { Err(self.failure()) }
    }

    pub fn success_or_not_found(self) -> Result<(), RemoteError> {
        self.found(TEXT_LIMIT).map(drop)
    }
}

/// The text of each element called `tag`, in a document whose root is called `root`.
pub fn xml_texts(xml: &str, root: &str, tag: &str) -> Result<Vec<String>, RemoteError> {
    let document = roxmltree::Document::parse(xml).ok().filter(|xml| xml.root_element().tag_name().name() == root);
    let document = document.ok_or_else(|| RemoteError::Server("a page in place of a listing; check the URL".into()))?;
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
            ureq::Error::ConnectProxyFailed(_) => Self::Unreachable("the proxy refused to connect to it".into()),
            ureq::Error::Protocol(_) => Self::Server("something other than HTTP".into()),
            _ => Self::Unreachable("the connection failed".into()),
        }
    }
}
