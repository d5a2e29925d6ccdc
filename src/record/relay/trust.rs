//! Which servers the relay believes: those that the command's own client would have.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::environment::Environment;
use crate::diagnostic::{Problem, problem};

/// What curl, Python's `requests` and Node take more certificates from.
const CLIENTS_FILES: [&str; 3] = ["CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
/// The DER of the attribute type `commonName`.
const COMMON_NAME: [u8; 5] = [0x06, 0x03, 0x55, 0x04, 0x03];

/// It trusts nobody unless `is_needed`, since loading the system's certificates takes a while.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly")]
pub fn client_config(environment: Environment, is_needed: bool) -> Result<ClientConfig, Problem> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions");
    if !is_needed {
        return Ok(config.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    }
    let (trusted, source) = trusted_certificates(environment);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
    let chains = chains.map_err(|_| {
        problem!(CannotRecord, "the relay finds no certificate to trust in {source}")
            .help("Set SSL_CERT_FILE to a PEM file, or install ca-certificates. Nothing was run.")
    })?;
    let verifier = Arc::new(AsOpenSslDoes { chains, trusted });
    Ok(config.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

fn trusted_certificates(environment: Environment) -> (Vec<CertificateDer<'static>>, &'static str) {
    let load = |file, folder| rustls_native_certs::load_certs_from_paths(file, folder).certs;
    let path = |variable| environment.get(variable).map(Path::new);
    let (mut trusted, source) = match path("SSL_CERT_FILE") {
        Some(file) => (load(Some(file), path("SSL_CERT_DIR")), "SSL_CERT_FILE"),
        None => (rustls_native_certs::load_native_certs().certs, "the system's store"),
    };
    trusted.extend(CLIENTS_FILES.into_iter().flat_map(|variable| load(path(variable), None)));
    (trusted, source)
}

/// OpenSSL takes two things that the web's rules do not, and `openssl req -x509` makes both: a server
/// whose own certificate is the trusted one, and a name that is only in the subject.
#[derive(Debug)]
struct AsOpenSslDoes {
    chains: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for AsOpenSslDoes {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // The dates are checked before the issuer, and the name after all else.
        let checked =
            match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
                Err(error)
                    if lacks_only_an_issuer(&error) && self.trusted.contains(certificate) =>
                {
                    verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                }
                Err(error) if lacks_only_an_issuer(&error) => {
                    Err(CertificateError::UnknownIssuer.into())
                }
                checked => checked.map(drop),
            };
        match checked {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented,
                ..
            })) if presented.is_empty() && has_common_name(certificate, &name.to_str()) => {}
            checked => checked?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

fn lacks_only_an_issuer(error: &Error) -> bool {
    *error == CertificateError::UnknownIssuer.into()
        || matches!(error, Error::InvalidCertificate(CertificateError::Other(other))
        if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

fn has_common_name(certificate: &CertificateDer, name: &str) -> bool {
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else { return false };
    let subject = certificate.subject();
    memchr::memmem::find_iter(subject, &COMMON_NAME).any(|at| {
        match &subject[at + COMMON_NAME.len()..] {
            [_string_type, length, rest @ ..] => rest
                .get(..usize::from(*length))
                .is_some_and(|value| value.eq_ignore_ascii_case(name.as_bytes())),
            _ => false,
        }
    })
}
