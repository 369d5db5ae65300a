//! An S3-compatible store: `s3://bucket/prefix?endpoint=URL&region=NAME&style=virtual`.

use std::iter;
use std::sync::Arc;

use jiff::Timestamp;
use rusty_s3::{Bucket, Method, UrlStyle, signing};
use url::Url;

use super::aws::Aws;
use super::http::{Http, Reply, file_names, xml_texts};
use super::{Backend, join};
use crate::remote::settings::decoded;
use crate::remote::{RemoteError, RemoteSettings};

/// Long enough for a clock that is some minutes off.
const SIGNATURE_SECONDS: u64 = 900;
/// Ends a listing that never would.
const PAGE_LIMIT: usize = 32;

pub struct S3 {
    http: Arc<Http>,
    aws: Aws,
    bucket: Bucket,
    prefix: String,
}

impl S3 {
    pub fn new(url: &Url, settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let wrong = |what: &str| RemoteError::Settings(what.into());
        if url.query_pairs().any(|(name, _)| !["endpoint", "region", "style"].contains(&&*name))
            || !url.username().is_empty()
        {
            return Err(wrong("an S3 URL takes only a bucket, a prefix, `endpoint`, `region` and `style`"));
        }
        let http = Arc::new(Http::new(settings));
        let aws = Aws::new(settings, http.clone())?;
        let profile = aws.profile();
        let in_url = |name: &str| url.query_pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into_owned());
        let option = |name: &str, variables: [&str; 2], in_profile: &str| {
            let elsewhere = variables.iter().find_map(|variable| settings.credential(variable));
            in_url(name).or(elsewhere.or_else(|| profile.as_ref()?.get(in_profile)).map(str::to_owned))
        };
        let name = url.host_str().unwrap_or_default().to_owned();
        let region = option("region", ["AWS_REGION", "AWS_DEFAULT_REGION"], "region").unwrap_or("us-east-1".into());
        let endpoint = option("endpoint", ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], "endpoint_url");
        let style = match in_url("style").as_deref() {
            Some("virtual") => UrlStyle::VirtualHost,
            Some("path") => UrlStyle::Path,
            Some(_) => return Err(wrong("`style` must be `virtual` or `path`")),
            // Amazon's wildcard certificate does not cover a bucket name with a dot.
            None if endpoint.is_some() || name.contains('.') => UrlStyle::Path,
            None => UrlStyle::VirtualHost,
        };
        let endpoint = endpoint.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com"));
        let bucket = Url::parse(&endpoint).ok().and_then(|endpoint| Bucket::new(endpoint, style, name, region).ok());
        let unusable =
            || wrong("the S3 endpoint must be an http or https URL, and have a host name for `style=virtual`");
        Ok(Self { http, aws, bucket: bucket.ok_or_else(unusable)?, prefix: decoded(url.path()) })
    }

    fn object(&self, folder: &str, name: &str) -> Url {
        self.bucket.object_url(&join(&[&self.prefix, folder, name]))
    }

    /// `query` must be sorted by name. Gives a success or a 404.
    fn send(&self, method: Method, mut url: Url, query: &[(&str, &str)], body: &[u8]) -> Result<Reply, RemoteError> {
        let keys = self.aws.keys()?;
        if let Some(keys) = &keys {
            let (now, region, query) = (Timestamp::now(), self.bucket.region(), query.iter().copied());
            let (key, secret, token) = (&keys.access_key_id, &keys.secret_access_key, keys.session_token.as_deref());
            url = signing::sign(&now, method, url, key, secret, token, region, SIGNATURE_SECONDS, query, iter::empty());
        } else if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let reply = self.http.send(method.to_str(), url.as_str(), &[], body)?;
        if reply.is_success() || reply.status() == 404 { Ok(reply) } else { Err(self.explain(reply, keys.is_some())) }
    }

    /// S3's status says little. Its error document has a code for the cause.
    fn explain(&self, reply: Reply, is_signed: bool) -> RemoteError {
        let (by_status, header) = (reply.failure(), reply.header("x-amz-bucket-region").map(str::to_owned));
        let page = reply.text().unwrap_or_default();
        let field = |tag| xml_texts(&page, "Error", tag).ok()?.pop();
        let is_plain =
            |name: &String| name.len() < 32 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let other_region =
            header.or(field("Region")).filter(|region| is_plain(region) && region != self.bucket.region());
        let refused = |why: &str| RemoteError::Refused(why.into());
        match (field("Code").as_deref().unwrap_or_default(), other_region) {
            ("ExpiredToken" | "TokenRefreshRequired", _) => refused("the session token has expired"),
            ("InvalidToken" | "InvalidTokenId", _) => refused("the session token is not valid"),
            ("InvalidAccessKeyId", _) => refused("it does not know the access key"),
            (_, Some(region)) => RemoteError::Settings(format!("the bucket is in the region {region}; set `region`")),
            (
                "PermanentRedirect"
                | "AuthorizationQueryParametersError"
                | "AuthorizationHeaderMalformed"
                | "InvalidRegion",
                _,
            ) => RemoteError::Settings("the bucket is in another region; set `region`".into()),
            ("SignatureDoesNotMatch", _) => refused("the secret key is wrong"),
            ("RequestTimeTooSkewed", _) => refused("this machine's clock is wrong"),
            ("SecondLevelDomainForbidden" | "PathStyleDomainForbidden" | "VirtualHostDomainRequired", _) => {
                RemoteError::Settings("it wants the bucket in the host name; add `style=virtual` to the URL".into())
            }
            ("AccessDenied", _) if !is_signed => refused("no AWS credentials were found"),
            ("RequestTimeout", _) => RemoteError::Busy("it gave up on a slow request".into()),
            _ => by_status,
        }
    }
}

fn no_bucket() -> RemoteError {
    RemoteError::Settings("there is no such bucket".into())
}

impl Backend for S3 {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        self.send(Method::Get, self.object(folder, name), &[], &[])?.found(limit)
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        let reply = self.send(Method::Put, self.object(folder, name), &[], bytes)?;
        if reply.is_success() { reply.text().map(drop) } else { Err(no_bucket()) }
    }

    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError> {
        self.send(Method::Delete, self.object(folder, name), &[], &[])?.success_or_not_found()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        let prefix = join(&[&self.prefix, folder]) + "/";
        let mut names = Vec::new();
        let mut token: Option<String> = None;
        for _ in 0..PAGE_LIMIT {
            let mut query = Vec::from_iter(token.as_deref().map(|token| ("continuation-token", token)));
            query.extend([("list-type", "2"), ("prefix", &prefix)]);
            let reply = self.send(Method::Get, self.bucket.base_url().clone(), &query, &[])?;
            let page = if reply.is_success() { reply.text()? } else { return Err(no_bucket()) };
            names.extend(file_names(xml_texts(&page, "ListBucketResult", "Key")?));
            token = xml_texts(&page, "ListBucketResult", "NextContinuationToken")?.pop();
            if token.is_none() {
                break;
            }
        }
        Ok(names)
    }
}
