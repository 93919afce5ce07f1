//! Encryption, with as much checking of the server as `sslmode` asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::{rfc4519, rfc5280};

use crate::diagnostic::{Error, Result};

#[derive(PartialEq, Eq)]
pub enum Roots {
    System,
    File(PathBuf),
}

pub struct Tls {
    /// `None` encrypts without asking who the server is.
    pub roots: Option<Roots>,
    pub checks_name: bool,
    /// The files of our own certificate and its key.
    pub certificate: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        let trusted = match &self.roots {
            None => None,
            Some(Roots::System) => Some(rustls_native_certs::load_native_certs().certs),
            Some(Roots::File(path)) => Some(certificates(path)?),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().flatten().cloned());
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier =
            Verifier { trusted, roots, checks_name: self.checks_name, algorithms: provider.signature_verification_algorithms };
        let failed = |error| Error::failed(format!("cannot set up TLS: {error}"));
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(failed)?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(match &self.certificate {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let unreadable = |_| Error::usage(format!("{} is not an unencrypted private key in PEM form", key.display()));
                let key = PrivateKeyDer::from_pem_file(key).map_err(unreadable)?;
                builder.with_client_auth_cert(certificates(certificate)?, key).map_err(failed)?
            }
        }))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(Error::usage(format!("{} holds no certificate in PEM form", path.display()))),
        Ok(found) => Ok(found),
        Err(error) => Err(Error::usage(format!("cannot read the certificates in {}: {error}", path.display()))),
    }
}

/// Whether a certificate has no alternative names and has `host` as its common name, which libpq accepts and browsers do not.
fn has_only_common_name(certificate: &CertificateDer, host: &str) -> bool {
    let Ok(Certificate { tbs_certificate: content, .. }) = Certificate::from_der(certificate) else { return false };
    let has_others = content.extensions.iter().flatten().any(|extension| extension.extn_id == rfc5280::ID_CE_SUBJECT_ALT_NAME);
    let common_name = content.subject.0.iter().flat_map(|names| names.0.iter()).find(|name| name.oid == rfc4519::CN);
    !has_others && common_name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
}

#[derive(Debug)]
struct Verifier {
    trusted: Option<Vec<CertificateDer<'static>>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if let Some(trusted) = &self.trusted {
            let parsed = ParsedCertificate::try_from(own)?;
            match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all) {
                // A self-signed certificate is usually marked as an authority, which the web's rules forbid for a server's own.
                Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if trusted.iter().any(|root| root == own) => {}
                outcome => outcome?,
            }
            if self.checks_name && !has_only_common_name(own, &name.to_str()) {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        text: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(text, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        text: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(text, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
