//! Checks a server's certificate as the command's own client would have.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

/// The DER of the attribute type `commonName`.
const COMMON_NAME: [u8; 5] = [0x06, 0x03, 0x55, 0x04, 0x03];

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Returns a client that only checks that a server holds the key of its certificate. Who vouches for
/// that certificate is asked after the handshake, since the answer is more than yes or no.
pub fn deferring_client() -> ClientConfig {
    let mut config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(OnlyItsKey(provider())))
        .with_no_client_auth();
    config.resumption = Resumption::disabled();
    config
}

/// OpenSSL takes two things that the web's rules do not, and `openssl req -x509` makes both: a server
/// whose own certificate is the trusted one, and a name that is only in the subject.
pub struct AsOpenSslDoes {
    chains: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl AsOpenSslDoes {
    /// Returns `None` if none of them can be read.
    pub fn trusting(trusted: &[CertificateDer<'static>]) -> Option<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build();
        Some(Self { chains: chains.ok()?, trusted: trusted.to_vec() })
    }

    pub fn verify(&self, chain: &[CertificateDer], name: &ServerName) -> Result<(), Error> {
        let (certificate, intermediates) =
            chain.split_first().ok_or(Error::NoCertificatesPresented)?;
        // The dates are checked before the issuer, and the name after all else.
        let checked = match self.chains.verify_server_cert(
            certificate,
            intermediates,
            name,
            &[],
            UnixTime::now(),
        ) {
            Err(error) if lacks_only_an_issuer(&error) && self.trusted.contains(certificate) => {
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
            })) if presented.is_empty() && has_common_name(certificate, &name.to_str()) => Ok(()),
            checked => checked,
        }
    }
}

#[derive(Debug)]
struct OnlyItsKey(Arc<CryptoProvider>);

impl ServerCertVerifier for OnlyItsKey {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(
            message,
            certificate,
            signed,
            &self.0.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            certificate,
            signed,
            &self.0.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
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
