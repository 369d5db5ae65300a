//! Keys and a region for S3, from wherever AWS's own tools would take them. reqsign knows those places.
//!
//! Invariant: it sees the caller's variables alone, and asks an instance's metadata service only if the user allows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use pollster::block_on;
use reqsign_aws_core::{
    AssumeRoleWithWebIdentityCredentialProvider as WebIdentity, Credential, DefaultCredentialProvider,
    ECSCredentialProvider as Container, Profile, SharedConfig,
};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, ErrorKind, FileRead, HttpSend, ProvideCredential, SigningCredential, StaticEnv};
use ring::{digest, hmac};
use ureq::http::{Request, Response, Uri};

use super::http::Http;
use crate::remote::{RemoteError, RemoteSettings};

/// Keys with no expiry of their own are looked up again, since other tools rewrite the files that hold them.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub struct Aws {
    context: Context,
    provider: DefaultCredentialProvider,
    current: Mutex<Option<(Instant, Option<Credential>)>>,
}

impl Aws {
    pub fn new(settings: &RemoteSettings, http: Arc<Http>) -> Result<Self, RemoteError> {
        if settings.credential("AWS_ACCESS_KEY_ID").is_some() != settings.credential("AWS_SECRET_ACCESS_KEY").is_some()
        {
            return Err(RemoteError::Settings("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()));
        }
        let envs = settings.credentials.clone().into_iter().filter(|(_, value)| !value.is_empty()).collect();
        let variables = StaticEnv { home_dir: settings.credential("HOME").map(Into::into), envs };
        let sts =
            settings.credential("AWS_ENDPOINT_URL_STS").or(settings.credential("AWS_ENDPOINT_URL")).map(str::parse);
        let no_url = |_| RemoteError::Settings("AWS_ENDPOINT_URL_STS or AWS_ENDPOINT_URL is not a URL".into());
        let services = Services { http, sts: sts.transpose().map_err(no_url)? };
        let context = Context::new().with_env(variables).with_crypto(services.clone());
        let provider = DefaultCredentialProvider::builder().no_process();
        Ok(Self {
            context: context.with_file_read(services.clone()).with_http_send(services),
            provider: if settings.instance_metadata { provider } else { provider.no_imds() }.build(),
            current: Mutex::default(),
        })
    }

    pub fn profile(&self) -> Option<Profile> {
        block_on(SharedConfig::new().load(&self.context)).ok()
    }

    /// `None` where nothing offers any, so that requests are anonymous.
    pub fn keys(&self) -> Result<Option<Credential>, RemoteError> {
        let mut current = self.current.lock();
        let holds = |(since, keys): &&(Instant, Option<Credential>)| match keys {
            Some(keys) if keys.expires_in.is_some() => keys.is_valid(),
            _ => since.elapsed() < LOOK_AGAIN_AFTER,
        };
        match current.as_ref().filter(holds) {
            Some((_, keys)) => Ok(keys.clone()),
            None => Ok(current.insert((Instant::now(), self.look_up()?)).1.clone()),
        }
    }

    fn look_up(&self) -> Result<Option<Credential>, RemoteError> {
        let context = &self.context;
        let mut keys = block_on(self.provider.provide_credential(context)).map_err(explain("the AWS profile"))?;
        // The chain passes over these two when they fail, which would leave the store's refusal as the only sign.
        if keys.is_none() {
            keys =
                block_on(WebIdentity::new().provide_credential(context)).map_err(explain("the web identity token"))?;
        }
        if keys.is_none() {
            keys = block_on(Container::new().provide_credential(context)).map_err(explain("the container's role"))?;
        }
        Ok(keys)
    }
}

/// reqsign's own messages can quote a reply.
fn explain(source: &str) -> impl Fn(reqsign_core::Error) -> RemoteError {
    move |error| match error.kind() {
        ErrorKind::CredentialInvalid => RemoteError::Refused(format!("{source} has expired or is not valid")),
        ErrorKind::PermissionDenied => RemoteError::Refused(format!("{source} may not have keys")),
        ErrorKind::ConfigInvalid | ErrorKind::RequestInvalid => {
            RemoteError::Settings(format!("{source} is incomplete, or names a file or address that is not there"))
        }
        ErrorKind::RateLimited => RemoteError::Busy(format!("too many requests for keys through {source}")),
        ErrorKind::Unexpected => RemoteError::Unreachable(format!("the service that gives keys for {source} failed")),
    }
}

/// What reqsign needs of the world. All of it blocks, so its futures are ready at once.
#[derive(Clone, Debug)]
struct Services {
    http: Arc<Http>,
    sts: Option<Uri>,
}

fn failed(error: impl ToString) -> reqsign_core::Error {
    reqsign_core::Error::unexpected(error.to_string())
}

impl FileRead for Services {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(failed)
    }
}

impl HttpSend for Services {
    async fn http_send(&self, request: Request<Bytes>) -> reqsign_core::Result<Response<Bytes>> {
        let (mut head, body) = request.into_parts();
        // For a profile that assumes a role, reqsign overlooks the user's endpoint and names Amazon's.
        if let Some(sts) = self.sts.as_ref().filter(|_| head.uri.host().is_some_and(|host| host.starts_with("sts."))) {
            head.uri = sts.clone();
        }
        let (head, mut body) = self.http.run(Request::from_parts(head, &body)).map_err(failed)?.into_parts();
        Ok(Response::from_parts(head, body.read_to_vec().map_err(failed)?.into()))
    }
}

/// For profiles that assume a role or use single sign-on.
impl CryptoProvider for Services {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}

fn sized<const N: usize>(hash: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    hash.as_ref().try_into().map_err(failed)
}
