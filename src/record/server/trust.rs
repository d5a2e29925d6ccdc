//! Which servers a process would have believed, and the authorities that stand in for those.
//!
//! Its clients take their authorities from different stores, and nothing tells which store a client
//! reads. So the real authorities are put in groups by the stores that have them. Each group gets one
//! authority of ours, which goes into just those stores. A server's stand-in is signed by the
//! authority of the group that vouches for the server, or else by one that is in no store. So a client
//! accepts the stand-in only if it would have accepted the server.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, OnceLock};

use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig};
use tokio_rustls::TlsConnector;

use super::Failure;
use super::authority::Authority;
use super::stream::{Stream, ending_anyhow};
use super::verify::{AsOpenSslDoes, deferring_client};

pub type Certificates = Vec<CertificateDer<'static>>;

pub struct Trust {
    /// Those in the most stores come first.
    groups: Vec<Group>,
    stranger: OnceLock<Authority>,
}

struct Group {
    stores: BTreeSet<usize>,
    members: Certificates,
    verifier: OnceLock<Option<AsOpenSslDoes>>,
    authority: Authority,
}

/// The place of the group that vouches for a server, or why none does.
pub type Voucher = Result<usize, rustls::Error>;

impl Trust {
    /// In a replay no server is there to vouch for, so one authority goes into every store.
    pub fn of(stores: &[Certificates], is_replay: bool) -> Self {
        let mut holders = HashMap::<_, BTreeSet<usize>>::new();
        for (store, certificates) in stores.iter().enumerate() {
            certificates.iter().for_each(|it| _ = holders.entry(it).or_default().insert(store));
        }
        let mut members = BTreeMap::<_, Certificates>::new();
        for (certificate, own) in holders {
            let stores = if is_replay { (0..stores.len()).collect() } else { own };
            members.entry(stores).or_default().push(certificate.clone());
        }
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|(stores, _)| std::cmp::Reverse(stores.len()));
        let groups = members.into_iter().zip(1..).map(|((stores, members), number)| Group {
            stores,
            members,
            verifier: OnceLock::new(),
            authority: Authority::new(&format!("assay-diff authority {number}")),
        });
        Self { groups: groups.collect(), stranger: OnceLock::new() }
    }

    /// Returns the certificates of our authorities that belong in a store.
    pub fn stand_ins(&self, store: usize) -> impl Iterator<Item = &CertificateDer<'static>> {
        let groups = self.groups.iter().filter(move |group| group.stores.contains(&store));
        groups.map(|group| group.authority.certificate())
    }

    pub fn authority(&self, voucher: &Voucher) -> &Authority {
        match voucher {
            Ok(group) => &self.groups[*group].authority,
            Err(_) => self.stranger.get_or_init(|| Authority::new("assay-diff: untrusted server")),
        }
    }

    /// Shakes hands with a server, and says who vouches for it. The caller must look at that before it
    /// sends anything.
    pub async fn connect(&self, stream: Stream, host: &str) -> Result<(Stream, Voucher), Failure> {
        static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| deferring_client().into());
        let name = ServerName::try_from(host.to_owned())?;
        let stream = TlsConnector::from(Arc::clone(&CONFIG)).connect(name.clone(), stream).await?;
        let voucher =
            self.voucher(stream.get_ref().1.peer_certificates().unwrap_or_default(), &name);
        Ok((ending_anyhow(stream), voucher))
    }

    fn voucher(&self, chain: &[CertificateDer], name: &ServerName) -> Voucher {
        let mut why_not = CertificateError::UnknownIssuer.into();
        for (place, group) in self.groups.iter().enumerate() {
            let verifier = group.verifier.get_or_init(|| AsOpenSslDoes::trusting(&group.members));
            match verifier.as_ref().map(|verifier| verifier.verify(chain, name)) {
                Some(Ok(())) => return Ok(place),
                Some(Err(error)) if error != CertificateError::UnknownIssuer.into() => {
                    why_not = error
                }
                _ => {}
            }
        }
        Err(why_not)
    }
}
