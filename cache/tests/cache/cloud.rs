//! Credentials, proxies and the causes of errors, against mocks on loopback.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use shaderd_cache::{RemoteSettings, RemoteState};
use shaderd_servers::{Bucket, Mock, Request, Response};

use crate::machine::Machine;

const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "KEY"), ("AWS_SECRET_ACCESS_KEY", "SECRET")];

fn settings(url: String, variables: &[(&str, &str)]) -> RemoteSettings {
    // A request for one of Amazon's own addresses ends at this closed port.
    let fence = [("https_proxy", "http://127.0.0.1:1")];
    let credentials =
        variables.iter().chain(&fence).map(|(name, value)| (name.to_string(), value.to_string())).collect();
    RemoteSettings { url, write: true, credentials, instance_metadata: false }
}

fn s3_url(mock: &Mock) -> String {
    format!("s3://shaders/team?endpoint={}", mock.url())
}

fn bucket() -> Mock {
    let bucket = Bucket::default();
    Mock::start(move |request| bucket.answer(request))
}

fn trouble(settings: &RemoteSettings) -> String {
    let machine = Machine::new(settings);
    assert_eq!(machine.hits(0..1, 1), 0);
    let state = machine.remote.status().state;
    assert!(matches!(state, RemoteState::CannotRead(_)) && !state.to_string().contains("SECRET"), "{state}");
    state.to_string()
}

/// Gives keys as STS, a container's agent and an instance's metadata service do.
fn grant(request: &Request) -> Response {
    let form = String::from_utf8_lossy(&request.body).into_owned() + &request.target;
    let sts = |action: &str, key: &str| {
        let keys = format!(
            "<AccessKeyId>{key}</AccessKeyId><SecretAccessKey>SECRET</SecretAccessKey><SessionToken>t</SessionToken>
            <Expiration>2999-01-01T00:00:00Z</Expiration>"
        );
        let result = format!("<{action}Result><Credentials>{keys}</Credentials></{action}Result>");
        Response::new(200, format!("<{action}Response>{result}</{action}Response>"))
    };
    let json = |key: &str| {
        let keys = format!(r#""AccessKeyId":"{key}","SecretAccessKey":"SECRET","Token":"t""#);
        Response::new(200, format!(r#"{{"Code":"Success",{keys},"Expiration":"2999-01-01T00:00:00Z"}}"#))
    };
    let authorization = request.headers.get("authorization").map_or("", String::as_str);
    match &*request.target {
        "/container" if authorization == "pod" => json("CONTAINER0000000"),
        "/latest/api/token" => Response::new(200, "token"),
        "/latest/meta-data/iam/security-credentials/" => Response::new(200, "role"),
        "/latest/meta-data/iam/security-credentials/role" => json("INSTANCE00000000"),
        _ if form.contains("WebIdentityToken=fresh") => sts("AssumeRoleWithWebIdentity", "FEDERATED0000000"),
        _ if authorization.contains("Credential=FROM_FILE/") => sts("AssumeRole", "ASSUMED000000000"),
        _ => Response::new(
            400,
            "<ErrorResponse><Error><Code>ExpiredToken</Code><Message>SECRET</Message></Error></ErrorResponse>",
        ),
    }
}

#[test]
fn keys_come_from_wherever_ci_keeps_them() {
    let (service, home) = (Mock::start(grant), tempfile::tempdir().unwrap());
    let file = |name: &str, text: &str| {
        let path = home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let role = "arn:aws:iam::123456789012:role/shaders";
    file(".aws/credentials", "[default]\naws_access_key_id = FROM_FILE\naws_secret_access_key = SECRET\n");
    file(".aws/config", &format!("[profile ci]\nregion = eu-north-1\nrole_arn = {role}\nsource_profile = default\n"));
    let (home, sts, container) = (home.path().to_str().unwrap(), service.url(), service.url() + "/container");
    let (token, stale) = (file("token", "fresh\n"), file("stale", "SECRET"));
    let federated =
        |token| [("AWS_ROLE_ARN", role), ("AWS_WEB_IDENTITY_TOKEN_FILE", token), ("AWS_ENDPOINT_URL_STS", &*sts)];
    let cases: [(&[_], _); 5] = [
        (&[KEYS[0], KEYS[1], ("HOME", home)], ["KEY", "us-east-1"]),
        (&[("HOME", home)], ["FROM_FILE", "us-east-1"]),
        (&[("HOME", home), ("AWS_PROFILE", "ci"), ("AWS_ENDPOINT_URL_STS", &sts)], ["ASSUMED", "eu-north-1"]),
        (&federated(&token), ["FEDERATED", "us-east-1"]),
        (
            &[("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container), ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pod")],
            ["CONTAINER", "us-east-1"],
        ),
    ];
    for (variables, [key, region]) in cases {
        let (store, grants) = (bucket(), service.requests().len());

        Machine::new(&settings(s3_url(&store), variables)).warm(0..1, 1).unwrap();

        let is_signed = |request: &Request| {
            request.target.contains(&format!("Credential={key}")) && request.target.contains(region)
        };
        assert!(store.requests().iter().all(is_signed), "{key}: {:?}", store.requests()[0]);
        assert!(service.requests().len() <= grants + 1, "{key} was asked for again");
    }
    let refused = trouble(&settings(s3_url(&bucket()), &federated(&stale)));
    assert!(refused.contains("the web identity token has expired"), "{refused}");
}

#[test]
fn instance_metadata_is_asked_only_when_the_setting_is_on() {
    for is_on in [false, true] {
        let (service, store) = (Mock::start(grant), bucket());
        let mut settings = settings(s3_url(&store), &[("AWS_EC2_METADATA_SERVICE_ENDPOINT", &service.url())]);
        settings.instance_metadata = is_on;

        Machine::new(&settings).warm(0..1, 1).unwrap();

        assert_eq!([!service.requests().is_empty(), store.requests()[0].target.contains("=INSTANCE")], [is_on; 2]);
    }
}

#[test]
fn a_proxy_carries_requests_to_a_virtual_host_unless_the_host_is_exempt() {
    let proxy = bucket();
    let url = "s3://shaders/team?endpoint=http://store.localhost:1&style=virtual";
    let through = settings(url.into(), &[("HTTP_PROXY", &proxy.url().replace("//", "//user:pass@"))]);

    Machine::new(&through).warm(0..5, 1).unwrap();

    assert_eq!(Machine::new(&through).hits(0..5, 1), 5);
    let is_right = |request: &Request| {
        request.target.starts_with("http://shaders.store.localhost:1/")
            && request.headers.contains_key("proxy-authorization")
    };
    assert!(proxy.requests().iter().all(is_right));

    for exemption in ["example.org, 127.0.0.1", "127.0.0.0/8", "*"] {
        let (proxy, store) = (bucket(), bucket());
        let variables = [("http_proxy", &*proxy.url()), ("no_proxy", exemption)];
        Machine::new(&settings(s3_url(&store), &variables)).warm(0..1, 1).unwrap();
        assert!(proxy.requests().is_empty(), "{exemption}");
    }
}

#[test]
fn a_busy_store_is_asked_again_until_it_answers() {
    let bucket = Bucket::default();
    // Long enough for the back-off to pass half a second, for the listing and again for the last upload.
    let refusals = [0, 0].map(AtomicU32::new);
    let store = Mock::start(move |request| {
        let kind = ["list-type", "/index/1"].iter().position(|sign| request.target.contains(sign));
        match kind.is_some_and(|kind| refusals[kind].fetch_add(1, SeqCst) < 5) {
            true => Response::new(503, "<Error><Code>SlowDown</Code></Error>"),
            false => bucket.answer(request),
        }
    });
    let settings = settings(s3_url(&store), &KEYS);

    assert_eq!(Machine::new(&settings).warm(0..5, 1), Ok(()));
    assert_eq!(Machine::new(&settings).hits(0..5, 1), 5);
}

#[test]
fn each_refusal_of_s3_names_its_cause() {
    let cases = [
        (400, "ExpiredToken", None, &KEYS[..], "the session token has expired"),
        (403, "InvalidAccessKeyId", None, &KEYS, "does not know the access key"),
        (403, "SignatureDoesNotMatch", None, &KEYS, "the secret key is wrong"),
        (403, "RequestTimeTooSkewed", None, &KEYS, "clock"),
        (403, "AccessDenied", Some("x-amz-bucket-region: us-east-1"), &KEYS, "lack a right"),
        (403, "AccessDenied", None, &[], "no AWS credentials were found"),
        (301, "PermanentRedirect", Some("x-amz-bucket-region: eu-west-3"), &KEYS, "in the region eu-west-3"),
        (400, "AuthorizationQueryParametersError", None, &KEYS, "another region"),
        (403, "SecondLevelDomainForbidden", None, &KEYS, "style=virtual"),
        (404, "NoSuchBucket", None, &KEYS, "no such bucket"),
        (407, "", None, &KEYS, "the proxy wants"),
        (200, "", None, &KEYS, "a page in place of a listing"),
    ];
    for (status, code, header, keys, cause) in cases {
        let page = format!("<Error><Code>{code}</Code><Message>SECRET</Message></Error>");
        let store = Mock::start(move |_| Response { header, ..Response::new(status, page.clone()) });

        let said = trouble(&settings(s3_url(&store), keys));

        assert!(said.contains(cause), "{code}: {said}");
    }
}

#[test]
fn each_refusal_of_webdav_names_its_cause() {
    let cases = [
        (404, None, "no such path"),
        (401, Some(r#"WWW-Authenticate: Bearer error="invalid_token""#), "the token has expired"),
        (302, Some("Location: /login"), "redirects"),
        (405, None, "PROPFIND"),
    ];
    for (status, header, cause) in cases {
        let store = Mock::start(move |_| Response { header, ..Response::new(status, "SECRET") });
        let reader =
            RemoteSettings { write: false, ..settings(store.url() + "/team", &[("SHADERD_REMOTE_TOKEN", "SECRET")]) };

        let said = trouble(&reader);

        assert!(said.contains(cause), "{status}: {said}");
    }
}
