//! A certificate authority that is made for one run. Its key never leaves memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::Failure;
use super::verify::provider;
use crate::record::tape::locked;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    by_host: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// No two authorities of one file may have the same `name`.
    pub fn new(name: &str) -> Self {
        let mut wishes = CertificateParams::default();
        wishes.distinguished_name = named(name);
        wishes.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        wishes.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let issuer = KeyPair::generate().and_then(|key| CertifiedIssuer::self_signed(wishes, key));
        Self { issuer: issuer.expect("the kernel gives random bytes"), by_host: Mutex::default() }
    }

    pub fn certificate(&self) -> &CertificateDer<'static> {
        self.issuer.der()
    }

    /// Returns what serves HTTP/1.1 under a name or an address.
    pub fn server_for(&self, host: &str) -> Result<Arc<ServerConfig>, Failure> {
        if let Some(known) = locked(&self.by_host).get(host) {
            return Ok(Arc::clone(known));
        }
        let mut wishes = CertificateParams::new([host.to_owned()])?;
        wishes.distinguished_name = named("assay-diff");
        wishes.use_authority_key_identifier_extension = true;
        wishes.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        let chain = vec![wishes.signed_by(&key, &self.issuer)?.der().clone()];
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        config.send_tls13_tickets = 0;
        Ok(Arc::clone(locked(&self.by_host).entry(host.to_owned()).or_insert(config.into())))
    }
}

fn named(name: &str) -> DistinguishedName {
    let mut subject = DistinguishedName::new();
    subject.push(DnType::CommonName, name);
    subject
}
