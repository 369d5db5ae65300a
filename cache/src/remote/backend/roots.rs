//! The certificates that TLS trusts.

use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::remote::{RemoteError, RemoteSettings};

/// Those in the user's own file, or else the system's together with the public ones, which a bare container lacks.
pub fn trusted(settings: &RemoteSettings) -> Result<Vec<CertificateDer<'static>>, RemoteError> {
    let path = |name| settings.credential(name).map(Path::new);
    if let Some(file) = path("SHADERD_REMOTE_CA_FILE") {
        let loaded = load_certs_from_paths(Some(file), None);
        let reason = loaded.errors.first().map_or("it holds no PEM certificate".into(), ToString::to_string);
        let unusable = RemoteError::Settings(format!("cannot read SHADERD_REMOTE_CA_FILE: {reason}"));
        return if loaded.certs.is_empty() { Err(unusable) } else { Ok(loaded.certs) };
    }
    let mut roots = match (path("SSL_CERT_FILE"), path("SSL_CERT_DIR")) {
        (None, None) => load_native_certs().certs,
        (file, folder) => load_certs_from_paths(file, folder).certs,
    };
    roots.extend(load_certs_from_paths(path("AWS_CA_BUNDLE"), None).certs);
    roots.extend_from_slice(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    // The Redis client gives up at the first that it cannot use.
    roots.retain(|root| rustls::RootCertStore::empty().add(root.clone()).is_ok());
    Ok(roots)
}
