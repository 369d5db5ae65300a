//! The keys of an EC2 instance's role, by IMDSv2. Reached only when the user's settings ask for it.

use jiff::Timestamp;
use parking_lot::Mutex;
use rusty_s3::Credentials;
use serde::Deserialize;

use super::http::Http;
use crate::remote::RemoteError;

const SERVICE: &str = "http://169.254.169.254/latest";
const RENEW_SECONDS_EARLY: i64 = 240;

#[derive(Default)]
pub struct InstanceRole(Mutex<Option<(Credentials, Timestamp)>>);

impl InstanceRole {
    pub fn credentials(&self, http: &Http) -> Result<Credentials, RemoteError> {
        let mut current = self.0.lock();
        if let Some((keys, expiry)) = &*current
            && expiry.as_second() - Timestamp::now().as_second() > RENEW_SECONDS_EARLY
        {
            return Ok(keys.clone());
        }
        let granted = request(http).ok().as_deref().and_then(parse);
        let granted = granted.ok_or_else(|| RemoteError::Settings("the instance has no role to give keys".into()))?;
        Ok(current.insert(granted).0.clone())
    }
}

fn request(http: &Http) -> Result<String, RemoteError> {
    let lifetime = [("X-aws-ec2-metadata-token-ttl-seconds", "60")];
    let token = http.send("PUT", &format!("{SERVICE}/api/token"), &lifetime, &[])?.text()?;
    let get = |role: &str| {
        let url = format!("{SERVICE}/meta-data/iam/security-credentials/{role}");
        http.send("GET", &url, &[("X-aws-ec2-metadata-token", &token)], &[])?.text()
    };
    get(get("")?.trim())
}

fn parse(json: &str) -> Option<(Credentials, Timestamp)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Grant {
        access_key_id: String,
        secret_access_key: String,
        token: String,
        expiration: String,
    }
    let grant: Grant = serde_json::from_str(json).ok()?;
    let keys = Credentials::new_with_token(grant.access_key_id, grant.secret_access_key, grant.token);
    Some((keys, grant.expiration.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_grant_gives_keys_and_their_expiry() {
        let json = r#"{"AccessKeyId":"id","SecretAccessKey":"key","Token":"t","Expiration":"1970-01-01T00:01:00Z"}"#;

        let (keys, expiry) = super::parse(json).unwrap();

        assert_eq!((keys.key(), keys.secret(), keys.token(), expiry.as_second()), ("id", "key", Some("t"), 60));
    }
}
