//! An S3-compatible store: `s3://bucket/prefix?endpoint=URL&region=NAME`.

use std::iter;

use jiff::Timestamp;
use rusty_s3::{Bucket, Credentials, Method, UrlStyle, signing};
use url::Url;

use super::http::{Http, Reply, file_names, xml_texts};
use super::instance_metadata::InstanceRole;
use super::{Backend, join};
use crate::remote::settings::decoded;
use crate::remote::{RemoteError, RemoteSettings};

/// Long enough for a clock that is some minutes off.
const SIGNATURE_SECONDS: u64 = 900;
/// Ends a listing that never would.
const PAGE_LIMIT: usize = 32;

pub struct S3 {
    http: Http,
    bucket: Bucket,
    prefix: String,
    signer: Signer,
}

enum Signer {
    Anonymous,
    Keys(Credentials),
    Role(InstanceRole),
}

impl S3 {
    pub fn new(url: &Url, settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let wrong = |what: &str| RemoteError::Settings(what.into());
        if url.query_pairs().any(|(name, _)| name != "endpoint" && name != "region") || !url.username().is_empty() {
            return Err(wrong("an S3 URL takes only a bucket, a prefix, `endpoint` and `region`"));
        }
        let option = |name: &str, variables: [&str; 2]| {
            let in_url = url.query_pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into_owned());
            in_url.or_else(|| variables.iter().find_map(|variable| settings.credential(variable)).map(str::to_owned))
        };
        let name = url.host_str().unwrap_or_default().to_owned();
        let region = option("region", ["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or_else(|| "us-east-1".into());
        let endpoint = option("endpoint", ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
        // Amazon's wildcard certificate does not cover a bucket name with a dot.
        let style = if endpoint.is_some() || name.contains('.') { UrlStyle::Path } else { UrlStyle::VirtualHost };
        let endpoint = endpoint.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com"));
        let bucket = Url::parse(&endpoint).ok().and_then(|endpoint| Bucket::new(endpoint, style, name, region).ok());

        let signer = match (settings.credential("AWS_ACCESS_KEY_ID"), settings.credential("AWS_SECRET_ACCESS_KEY")) {
            (Some(key), Some(secret)) => Signer::Keys(match settings.credential("AWS_SESSION_TOKEN") {
                Some(token) => Credentials::new_with_token(key, secret, token),
                None => Credentials::new(key, secret),
            }),
            (None, None) if settings.instance_metadata => Signer::Role(InstanceRole::default()),
            (None, None) => Signer::Anonymous,
            _ => return Err(wrong("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")),
        };
        Ok(Self {
            http: Http::new(settings)?,
            bucket: bucket.ok_or_else(|| wrong("the S3 endpoint must be an http or https URL"))?,
            prefix: decoded(url.path()),
            signer,
        })
    }

    fn object(&self, folder: &str, name: &str) -> Url {
        self.bucket.object_url(&join(&[&self.prefix, folder, name]))
    }

    /// `query` must be sorted by name.
    fn send(&self, method: Method, mut url: Url, query: &[(&str, &str)], body: &[u8]) -> Result<Reply, RemoteError> {
        let keys = match &self.signer {
            Signer::Anonymous => None,
            Signer::Keys(keys) => Some(keys.clone()),
            Signer::Role(role) => Some(role.credentials(&self.http)?),
        };
        if let Some(keys) = keys {
            let (now, region, query) = (Timestamp::now(), self.bucket.region(), query.iter().copied());
            let (key, secret, token) = (keys.key(), keys.secret(), keys.token());
            url = signing::sign(&now, method, url, key, secret, token, region, SIGNATURE_SECONDS, query, iter::empty());
        } else if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.http.send(method.to_str(), url.as_str(), &[], body)
    }
}

impl Backend for S3 {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        self.send(Method::Get, self.object(folder, name), &[], &[])?.bytes_if_found(limit)
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        self.send(Method::Put, self.object(folder, name), &[], bytes)?.success()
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
            let page = match reply.status() {
                301 => return Err(RemoteError::Settings("the bucket is in another region".into())),
                404 => return Err(RemoteError::Settings("there is no such bucket".into())),
                _ => reply.text()?,
            };
            names.extend(file_names(xml_texts(&page, "ListBucketResult", "Key")?));
            token = xml_texts(&page, "ListBucketResult", "NextContinuationToken")?.pop();
            if token.is_none() {
                break;
            }
        }
        Ok(names)
    }
}
