//! The files from which a run's clients take their authorities. Each program gets copies of its own,
//! with our authorities added. Nothing outside the run reads those.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;

use super::environment::Environment;
use super::trust::{Certificates, Trust};
use crate::git;
use crate::knowledge::{NETWORK, Store, UsualAuthorities};

type Variables = Vec<(OsString, OsString)>;
/// For each of the known stores, the file and the folder that a program's variables name.
type Sources = Vec<[Option<PathBuf>; 2]>;

pub struct Stores {
    folder: PathBuf,
    /// Where the command starts.
    start: PathBuf,
    is_replay: bool,
    loaded: HashMap<PathBuf, Certificates>,
    git_settings: HashMap<&'static str, Option<PathBuf>>,
    equipped: HashMap<Sources, (Arc<Trust>, Variables)>,
    /// What the variable held in whose place each copy stands.
    originals: HashMap<PathBuf, Option<PathBuf>>,
}

impl Stores {
    /// The copies go into `folder`.
    pub fn new(folder: PathBuf, start: PathBuf, is_replay: bool) -> Self {
        let (loaded, git_settings, equipped, originals) = Default::default();
        Self { folder, start, is_replay, loaded, git_settings, equipped, originals }
    }

    /// Returns whom a relay believes, whose client speaks plain HTTP and so shows no preference: the
    /// first store, and any other that a variable names. Returns `None` if those are empty.
    pub fn trust_of_relays(&mut self, environment: Environment) -> Option<Arc<Trust>> {
        let sources = self.sources(environment, &self.start.clone());
        let mut trusted =
            Vec::from_iter(sources.iter().flatten().flatten().flat_map(|it| self.load(it)));
        if sources[0][0].is_none() {
            trusted.extend(self.usual(&NETWORK.stores[0]));
        }
        (!trusted.is_empty()).then(|| Trust::of(&[trusted], false).into())
    }

    /// Returns whom a program with these variables would trust, and the variables that make it trust
    /// our stand-ins for those. `here` is its current directory.
    pub fn equip(
        &mut self,
        own: &[(OsString, OsString)],
        here: &Path,
    ) -> io::Result<(Arc<Trust>, Variables)> {
        let sources = self.sources(Environment(own), here);
        if let Some(known) = self.equipped.get(&sources) {
            return Ok(known.clone());
        }
        let (trust, contents) = self.trust_in(&sources);
        let folder = self.folder.join(self.equipped.len().to_string());
        fs::create_dir_all(&folder)?;
        let mut variables = Vec::new();
        for (place, (store, content)) in NETWORK.stores.iter().zip(&contents).enumerate() {
            let [file, _] = &sources[place];
            if file.is_none() && store.unset.is_none() {
                continue;
            }
            let copy = folder.join(format!("{}.pem", store.variable));
            fs::write(
                &copy,
                String::from_iter(content.iter().chain(trust.stand_ins(place)).map(pem)),
            )?;
            self.originals.insert(copy.clone(), file.clone());
            variables.push((store.variable.clone().into(), copy.into()));
        }
        Ok(self.equipped.entry(sources).or_insert((trust, variables)).clone())
    }

    fn sources(&mut self, environment: Environment, here: &Path) -> Sources {
        let named = |variable: &String| {
            let path = here.join(environment.get(variable)?);
            match self.originals.get(&path) {
                Some(original) => original.clone(),
                None => Some(path.canonicalize().unwrap_or(path)),
            }
        };
        let each = NETWORK.stores.iter().map(|store| {
            let file = named(&store.variable).or_else(|| named(store.falls_back_to.as_ref()?));
            [file, store.folder.as_ref().and_then(named)]
        });
        each.collect()
    }

    /// Also returns what each store's file has to hold, besides our own authorities.
    fn trust_in(&mut self, sources: &Sources) -> (Arc<Trust>, Vec<Certificates>) {
        let (mut contents, mut trusted) = (Vec::new(), Vec::new());
        for (store, [file, folder]) in NETWORK.stores.iter().zip(sources) {
            let file = file.clone().or_else(|| self.git_setting(store));
            let mut content =
                Vec::from_iter(file.iter().chain(folder).flat_map(|it| self.load(it)));
            let usual =
                if file.is_none() || store.only_adds { self.usual(store) } else { Vec::new() };
            trusted.push([&content[..], &usual].concat());
            if !store.only_adds {
                content.extend(usual);
            }
            contents.push(content);
        }
        (Trust::of(&trusted, self.is_replay).into(), contents)
    }

    fn git_setting(&mut self, store: &'static Store) -> Option<PathBuf> {
        let key = store.git_setting.as_deref()?;
        self.git_settings
            .entry(key)
            .or_insert_with(|| git::configured_file(&self.start, key))
            .clone()
    }

    fn usual(&mut self, store: &Store) -> Certificates {
        match store.unset {
            Some(UsualAuthorities::System) => {
                let bundle = NETWORK.system_bundles.iter().map(Path::new).find(|it| it.exists());
                bundle.map(|bundle| self.load(bundle)).unwrap_or_default()
            }
            Some(UsualAuthorities::Public) => webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec(),
            None => Vec::new(),
        }
    }

    /// What cannot be read has no authority in it, as it has none for the client.
    fn load(&mut self, path: &Path) -> Certificates {
        let (file, folder) = if path.is_dir() { (None, Some(path)) } else { (Some(path), None) };
        let load = || rustls_native_certs::load_certs_from_paths(file, folder).certs;
        self.loaded.entry(path.to_owned()).or_insert_with(load).clone()
    }
}

fn pem(certificate: &CertificateDer) -> String {
    const BYTES_A_LINE: usize = 48;
    let lines = certificate.chunks(BYTES_A_LINE).map(|line| BASE64_STANDARD.encode(line) + "\n");
    format!("-----BEGIN CERTIFICATE-----\n{}-----END CERTIFICATE-----\n", String::from_iter(lines))
}
