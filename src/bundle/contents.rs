//! The files that a container held, each hashed and parsed in a single pass.

use std::collections::BTreeMap;
use std::io::{self, Read};

use super::fingerprint::{Fingerprint, Fingerprinter};
use super::limits::check_document_size;
use super::manifest::Manifest;
use super::parse::{Parsed, Part, parse};
use super::reader::ReadFor;
use crate::diagnostic::Problem;
use crate::run::Member;
use crate::text::Word;

/// The files of one bundle, by their path in it.
pub struct Contents {
    pub name: String,
    pub files: BTreeMap<String, File>,
    /// Files that were not read, and whose size is the manifest's.
    pub skimmed: Vec<Member>,
}

impl Contents {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), files: BTreeMap::new(), skimmed: Vec::new() }
    }

    pub fn get(&self, member: Member) -> Option<&File> {
        self.files.get(member.as_str())
    }

    pub fn replace(&mut self, member: Member, file: File) {
        self.files.insert(member.to_string(), File { is_loose: true, ..file });
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        self.get(Member::Manifest)?.manifest()
    }

    /// Returns the files that the manifest lists, if there is one.
    pub fn listed(&self) -> impl Iterator<Item = &str> {
        self.manifest().into_iter().flat_map(|manifest| &manifest.listed).map(|(path, _)| &path[..])
    }

    /// Returns the fingerprint of each file that belongs to the bundle; strays do not.
    pub fn fingerprints(&self) -> BTreeMap<String, Fingerprint> {
        let entry = |name: &str| Some((name.to_owned(), self.files.get(name)?.fingerprint.clone()));
        Member::spellings().filter_map(entry).chain(self.listed().filter_map(entry)).collect()
    }
}

pub struct File {
    /// What messages call it.
    pub label: String,
    pub fingerprint: Fingerprint,
    /// Named by a flag of its own, so no manifest speaks for it.
    pub is_loose: bool,
    pub parsed: Box<Parsed>,
}

impl File {
    pub fn manifest(&self) -> Option<&Manifest> {
        if let Some(Part::Manifest(manifest)) = &self.parsed.part { Some(manifest) } else { None }
    }

    pub fn check_size(label: &str, member: Option<Member>, size: u64) -> Result<(), Problem> {
        match member {
            Some(member) if !member.is_ndjson() => check_document_size(label, size),
            _ => Ok(()),
        }
    }

    /// Fails only if `data` does; what is wrong with the content is kept in the result.
    pub fn read(
        label: &str,
        member: Option<Member>,
        size: u64,
        data: impl Read,
        purpose: ReadFor,
    ) -> io::Result<Self> {
        let mut parsed = Box::<Parsed>::default();
        let file = Self::read_with(label, data, |data| {
            if let Some(member) = member.filter(|&member| purpose.parses(member)) {
                *parsed = parse(label, member, size, data, purpose);
            }
        })?;
        Ok(Self { parsed, ..file })
    }

    /// Hashes all of `data`, however much of it `consume` reads.
    pub fn read_with(
        label: &str,
        data: impl Read,
        consume: impl FnOnce(&mut dyn Read),
    ) -> io::Result<Self> {
        let mut data = Fingerprinter::new(data);
        consume(&mut data);
        let fingerprint = data.finish()?;
        Ok(Self { label: label.to_owned(), fingerprint, is_loose: false, parsed: Box::default() })
    }
}
